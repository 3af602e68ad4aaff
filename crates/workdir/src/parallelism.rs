//! From the limits that were asked for to those that the engine keeps.

use std::collections::BTreeSet;

use addrs::Provider;
use config::Config;
use diag::{Diagnostic, did_you_mean};
use engine::{Parallelism, STACK_SIZE};
use plan::ProviderLimits;

use crate::{Plugins, Result, Workdir};

/// What a program's first thread usually gets.
const SMALLEST_STACK: usize = 8 << 20;
/// Beside a thread for each job, a walk has some that evaluate other things.
const OTHER_THREADS: usize = 16;

impl Workdir<'_> {
    /// The options' limits, by the providers that they name. Of two for one provider, the later holds.
    pub fn provider_limits(&self, config: &Config, plugins: &Plugins) -> Result<ProviderLimits> {
        let limit = |text: &String| {
            parse_limit(text, config, &plugins.usable()).map_err(|detail| {
                Diagnostic::error("Invalid provider parallelism")
                    .detail(format!("-provider-parallelism={text} {detail}"))
            })
        };
        self.attempt(|diags| {
            Some(self.options.provider_parallelism.iter().flat_map(|it| diags.report(limit(it))).collect())
        })
    }

    pub(crate) fn parallelism(&self, by_provider: ProviderLimits) -> Result<Parallelism> {
        let general = match usize::try_from(self.options.parallelism) {
            Ok(0) => Parallelism::default().general,
            Ok(given) => given,
            Err(_) => {
                let detail = format!("It must be positive, and is {}.", self.options.parallelism);
                return Err(Diagnostic::error("Invalid parallelism value").detail(detail).into());
            }
        };
        let wanted = by_provider.values().copied().fold(general, usize::saturating_add);
        let (in_all, stack_size) = self.fit_stacks(sys::process::room_for_jobs(wanted));
        Ok(Parallelism { general, by_provider, in_all, stack_size })
    }

    /// How many jobs the address space has room for, and with what stack. Stacks shrink before jobs are given up.
    fn fit_stacks(&self, jobs: usize) -> (usize, usize) {
        let Some(room) = sys::process::set_aside_for_stacks() else { return (jobs, STACK_SIZE) };
        let others = OTHER_THREADS.min(jobs);
        let stack_size = (room / jobs.saturating_add(others)).clamp(SMALLEST_STACK, STACK_SIZE);
        let fitting = (room / stack_size).saturating_sub(others).clamp(1, jobs);
        if fitting < jobs {
            let detail = format!(
                "The limit on address space leaves room for {fitting} operations at once, not {jobs}. Raise it with \
                 \"ulimit -v\", or lower -parallelism."
            );
            self.user.note(Diagnostic::warning("Parallelism is reduced").detail(detail).into());
        }
        (fitting, stack_size)
    }
}

fn parse_limit(
    text: &str,
    config: &Config,
    usable: &BTreeSet<Provider>,
) -> std::result::Result<(Provider, usize), String> {
    let limit = text.split_once('=').and_then(|(name, limit)| Some((name, limit.parse().ok().filter(|&it| it > 0)?)));
    let (name, limit) = limit.ok_or("must have a provider's name and a positive number, as in aws=5.")?;
    let local = |config: &Config| Some(config.module.required_providers.get(name)?.provider.clone());
    let mut meant: BTreeSet<_> = match local(config) {
        Some(provider) => [provider].into(),
        None if name.contains('/') => Provider::parse(name, config.module.dialect).into_iter().collect(),
        None => {
            config.walk().filter_map(local).chain(usable.iter().filter(|it| &*it.type_name == name).cloned()).collect()
        }
    };
    meant.retain(|provider| usable.contains(provider));
    let listed = |providers: &BTreeSet<Provider>| providers.iter().map(Provider::short).collect::<Vec<_>>().join(", ");
    match meant.first() {
        Some(provider) if meant.len() == 1 => Ok((provider.clone(), limit)),
        Some(_) => Err(format!("could mean any of {}. Give one of those as the name.", listed(&meant))),
        None => Err(format!(
            "names none of this folder's providers, which are {}. A limit covers all configurations of one, so it \
             takes no alias.{}",
            listed(usable),
            did_you_mean(name, usable.iter().map(|provider| &provider.type_name)),
        )),
    }
}
