//! The choice of an environment's name.

use std::path::Path;

use rand::seq::IndexedRandom;

use crate::workspaces::normalize;
use crate::{Request, Result, error, files, invalid};

const DRAWS: usize = 10;

const ADJECTIVES: &str = "able airy amber ample ancient autumn azure bold brave breezy bright brisk calm candid cheery \
    civil clear clever cloudy coastal cool cosy crimson crisp curious dapper daring deep deft dewy dusty eager early \
    easy even fair fancy fine fleet fond frank fresh frosty gentle glad golden grand green handy happy hardy hazy \
    hearty honest humble jolly keen kind level light lively lofty loyal lucid lucky mellow merry mighty mild misty \
    modest neat nimble noble patient placid plucky polite proud quick quiet rapid ready rosy royal rustic sandy \
    serene silver sleek smooth snowy solid spry steady sunny swift tidy vivid warm";

const NOUNS: &str = "acorn alder anchor aspen badger basalt bay beacon beech birch bison bluff boulder breeze brook \
    canyon cape cedar cliff cloud clover comet coral cove crane crater creek delta dolphin dune eagle ember falcon \
    fern field finch fjord flint forest fox garnet geyser glacier glade gorge granite grove gull harbour hare hazel \
    heron hill ibis island jasper juniper kestrel lagoon lake larch lark lava lynx maple marble marsh meadow mesa \
    moon moss oak oasis opal orchid osprey otter owl pebble pine plover pond prairie pumice quartz raven reef ridge \
    river robin sparrow spruce summit thistle tide tundra valley walnut willow wren";

pub(super) fn choose(request: &Request, directory: &Path, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    // The three ways of keeping state have always ranked these differently, and pipelines depend on it.
    let outranked = match (&request.storage, &request.migrated_from_storage) {
        (Some(_), _) => request.env_name_file.is_some() || request.params_env_name.is_some(),
        (_, Some(_)) => false,
        _ => request.env_name_file.is_some(),
    };
    if request.generate_random_name && !outranked {
        return random(is_taken);
    }
    if let Some(file) = &request.env_name_file {
        return normalize(&files::read(&directory.join(file))?);
    }
    let name = request.params_env_name.as_ref().or(request.source_env_name.as_ref());
    normalize(name.ok_or_else(|| invalid("A put needs one of env_name, env_name_file and generate_random_name."))?)
}

fn random(is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    let draw = |words: &'static str| {
        words.split(' ').collect::<Vec<_>>().choose(&mut rand::rng()).copied().unwrap_or_default()
    };
    for _ in 0..DRAWS {
        let name = format!("{}-{}", draw(ADJECTIVES), draw(NOUNS));
        if !is_taken(&name)? {
            return Ok(name);
        }
    }
    Err(error(
        "Failed to make up a name",
        format!("{DRAWS} random names in a row were taken. Destroy unused environments."),
    ))
}
