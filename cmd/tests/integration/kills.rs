//! Kills applies and destroys at random points, and compares the recovered state with what the provider holds.
//!
//! `TUFF_TEST_KILLS` is the number of kills for each backend, and `TUFF_TEST_SEED` chooses them. The seed fixes the
//! operations and how far each gets; the scheduler decides the rest, and the claims hold whatever it decides.
//!
//! With encryption, the key changes after each kill, and no file may hold the secret that the objects have.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

use crate::service::Service;

const PARALLELISM: usize = 4;
/// A second working folder, which has no journal.
const ELSEWHERE: &str = "elsewhere";
const SECRET: &str = "swordfish-swordfish";

/// Each object's `name` is its address, without the type and the brackets.
const CONFIGURATION: &str = r#"
variable "secret" {}
variable "size" { default = 0 }
variable "value" { default = 0 }
variable "generation" { default = 0 }

resource "test_object" "a" {
  count   = var.size
  name    = "a${count.index}"
  trigger = var.generation
  lifecycle { create_before_destroy = true }
}

resource "test_object" "b" {
  count = var.size
  name  = "b${count.index}"
  value = "${test_object.a[count.index].id}/${var.value}/${var.secret}"
}

resource "test_object" "c" {
  count   = var.size
  name    = "c${count.index}"
  trigger = test_object.b[count.index].result
}
"#;

#[test]
fn local_state_knows_every_finished_object_after_a_kill() {
    kill_repeatedly(Place::Local, None);
}

#[test]
fn remote_state_knows_every_finished_object_after_a_kill() {
    kill_repeatedly(Place::Http(Server::start()), None);
}

#[test]
fn encrypted_local_state_loses_nothing_and_leaks_nothing_after_a_kill() {
    kill_repeatedly(Place::Local, Some(1));
}

#[test]
fn encrypted_remote_state_loses_nothing_and_leaks_nothing_after_a_kill() {
    kill_repeatedly(Place::Http(Server::start()), Some(1));
}

#[test]
fn azurerm_knows_every_finished_object_after_a_kill() {
    let Some(service) = Service::start("azurite") else { return };
    let sas = service.variables.iter().find(|(name, _)| name == "AZURITE_SAS").map(|(_, sas)| sas).unwrap();
    let place = "storage_account_name = \"tuff\"\n container_name = \"states\"\n key = \"kills\"";
    let settings = format!("{place}\n sas_token = {sas:?}");
    kill_repeatedly(Place::Served { service, kind: "azurerm", settings }, None);
}

#[test]
fn kubernetes_knows_every_finished_object_after_a_kill() {
    let Some(service) = Service::start("kube") else { return };
    kill_repeatedly(Place::Served { service, kind: "kubernetes", settings: "secret_suffix = \"kills\"".into() }, None);
}

/// Where the state is.
enum Place {
    Local,
    Http(Arc<Server>),
    Served { service: Service, kind: &'static str, settings: String },
}

fn kill_repeatedly(place: Place, key: Option<u64>) {
    let provider = Path::new(env!("CARGO_BIN_EXE_terraform")).with_file_name("terraform-provider-test");
    assert!(provider.exists(), "build the test provider first: cargo build --workspace");
    let number = |name, usual| env::var(name).map_or(usual, |text: String| text.parse().unwrap());
    let (wanted, seed) = (number("TUFF_TEST_KILLS", 6), number("TUFF_TEST_SEED", 1));
    let mut random = StdRng::seed_from_u64(seed);
    let world = World::new(&provider, place, key);
    let (mut kills, mut replays, mut in_flight) = (0, 0, 0);
    while kills < wanted {
        let verb = if random.random_bool(0.25) { "destroy" } else { "apply" };
        let variables = [("size", 8), ("value", 3), ("generation", 3)]
            .map(|(name, most)| format!("-var={name}={}", random.random_range(1..=most)))
            .join(" ");
        // Slow changes let snapshots fall between them, and quick ones crowd the journal.
        let delay = [0, 2, 10, 60][random.random_range(0..4)];
        fs::write(
            world.path("cloud/faults"),
            ["create", "update", "delete"].map(|call| format!("{call} * sleep {delay}\n")).concat(),
        )
        .unwrap();
        let (changes, pause) = (random.random_range(0..24), Duration::from_micros(random.random_range(0..3000)));
        kills += u64::from(world.kill(&format!("{verb} {variables}"), changes, pause));

        world.stored();
        world.check_sealed();
        world.key.update(|key| key.map(|key| key + 1));
        let report = world.run("plan -refresh=false");
        let excused = named_in_flight(&report);
        assert!(excused.len() <= PARALLELISM, "{report}");
        world.compare(&excused, &format!("seed {seed}, kill {kills}, {verb} {variables}:\n{report}"));
        replays += usize::from(report.contains("restored"));
        in_flight += excused.len();
    }
    fs::remove_file(world.path("cloud/faults")).unwrap();
    for command in ["apply -auto-approve -var=size=3", "destroy -auto-approve"] {
        world.run(command);
        world.compare(&[], command);
    }
    assert_eq!(world.held(), BTreeMap::new());
    println!("{kills} kills, {replays} replays of the journal, {in_flight} changes named as in flight, none lost");
}

/// The keys are written out, since deriving one takes time by design.
fn encryption(key: u64) -> String {
    let method = |key| {
        format!(
            "method \"aes_gcm\" \"k{key}\" {{ keys = {{ encryption_key = {:?} }} }}\n",
            u128::from(key).to_be_bytes()
        )
    };
    let methods = (1..=key).rev().map(|key| format!("method = method.aes_gcm.k{key}\n")).collect::<Vec<_>>();
    let declared: String = (1..=key).map(method).collect();
    format!("{declared}state {{\n{}{}", methods.join("fallback {\n"), "}\n".repeat(methods.len()))
}

fn named_in_flight(report: &str) -> Vec<String> {
    let lines = report
        .lines()
        .filter(|line| line.contains("being "))
        .filter_map(|line| line.trim().strip_prefix("- test_object."));
    lines.map(|line| line.split(' ').next().unwrap().replace(['[', ']'], "")).collect()
}

/// Objects by id, each with its name and value.
type Objects = BTreeMap<String, (String, Value)>;

fn summarize(object: &Value) -> (String, (String, Value)) {
    let text = |name| object[name].as_str().unwrap().to_owned();
    (text("id"), (text("name"), object["value"].clone()))
}

struct World {
    folder: TempDir,
    place: Place,
    /// The number of the key that writes, if the state is encrypted. The earlier ones are its fallbacks.
    key: Cell<Option<u64>>,
}

impl World {
    fn new(provider: &Path, place: Place, key: Option<u64>) -> Self {
        let world = Self { folder: TempDir::new().unwrap(), place, key: key.into() };
        for folder in ["cloud/objects", "plugin", ELSEWHERE] {
            fs::create_dir_all(world.path(folder)).unwrap();
        }
        std::os::unix::fs::symlink(provider, world.path("plugin/terraform-provider-test")).unwrap();
        let overrides = format!(
            "provider_installation {{\n dev_overrides {{\n \"hashicorp/test\" = {:?}\n }}\n}}\n",
            world.path("plugin")
        );
        fs::write(world.path("cli.tfrc"), overrides).unwrap();
        let backend = match &world.place {
            Place::Local => None,
            Place::Http(server) => {
                let settings =
                    ["address", "lock_address", "unlock_address"].map(|name| format!("{name} = {:?}", server.url));
                Some(("http", settings.join("\n")))
            }
            Place::Served { kind, settings, .. } => Some((*kind, settings.clone())),
        };
        if let Some((kind, settings)) = backend {
            let block = format!("terraform {{\n backend {kind:?} {{\n{settings}\n}}\n}}\n");
            for folder in [".", ELSEWHERE] {
                fs::write(world.path(folder).join("backend.tf"), &block).unwrap();
                world.run(&format!("-chdir={folder} init"));
            }
        }
        fs::write(world.path("main.tf"), CONFIGURATION).unwrap();
        world
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The engine and its providers all inherit descriptor 9, so the output ends when the last of them has.
    fn command(&self, arguments: &str) -> Command {
        let engine = env::var("TUFF_TEST_ENGINE").unwrap_or_else(|_| env!("CARGO_BIN_EXE_terraform").into());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "exec \"$0\" \"$@\" -no-color 9>&1 2>&1", &engine]).args(arguments.split(' '));
        command.current_dir(&self.folder).env_clear().stdin(Stdio::null()).stdout(Stdio::piped());
        command.envs(
            [("HOME", ""), ("TMPDIR", ""), ("TF_CLI_CONFIG_FILE", "cli.tfrc"), ("TEST_PROVIDER_DIR", "cloud")]
                .map(|(name, path)| (name, self.path(path))),
        );
        command.envs([("TF_DISABLE_PLUGIN_TLS", "1"), ("TF_INPUT", "0"), ("TF_VAR_secret", SECRET)]);
        command.envs(self.key.get().map(|key| ("TF_ENCRYPTION", encryption(key))));
        if let Place::Served { service, .. } = &self.place {
            command.envs(service.variables.clone());
        }
        command
    }

    fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{arguments}:\n{text}");
        text
    }

    /// Sends SIGKILL a moment after the provider has made so many changes. False if the run had ended by then.
    fn kill(&self, arguments: &str, changes: usize, pause: Duration) -> bool {
        let calls = self.path("cloud/calls");
        fs::write(&calls, "").unwrap();
        let mut child = self.command(&format!("{arguments} -auto-approve -parallelism={PARALLELISM}")).spawn().unwrap();
        let mut stdout = child.stdout.take().unwrap();
        let reader = thread::spawn(move || std::io::read_to_string(&mut stdout).unwrap_or_default());
        let is_change = |line: &&str| ["create ", "update ", "delete "].iter().any(|call| line.starts_with(call));
        while child.try_wait().unwrap().is_none()
            && fs::read_to_string(&calls).unwrap().lines().filter(is_change).count() <= changes
        {
            thread::sleep(Duration::from_micros(500));
        }
        thread::sleep(pause);
        child.kill().unwrap();
        let (status, output) = (child.wait().unwrap(), reader.join().unwrap());
        assert!(matches!(status.code(), None | Some(0)), "{arguments}:\n{output}");
        match &self.place {
            Place::Local => {}
            Place::Http(server) => server.break_lock(),
            Place::Served { .. } => self.force_unlock(),
        }
        status.code().is_none()
    }

    /// The refusal of a wrong id shows the right one. The next run tells whether this has worked.
    fn force_unlock(&self) {
        let refusal = self.command("force-unlock -force none").output().unwrap().stdout;
        if let Some(id) = String::from_utf8_lossy(&refusal).lines().find_map(|line| line.trim().strip_prefix("ID:")) {
            self.command(&format!("force-unlock -force {}", id.trim())).output().unwrap();
        }
    }

    /// Also checks that the state, if there is one, is a whole document.
    fn stored(&self) -> Objects {
        let pulled =
            || Some(self.run(&format!("-chdir={ELSEWHERE} state pull"))).filter(|text| !text.trim().is_empty());
        let document = match &self.place {
            Place::Local if self.key.get().is_some() => {
                let copy = self.path(ELSEWHERE).join("terraform.tfstate");
                fs::copy(self.path("terraform.tfstate"), copy).ok().and_then(|_| pulled()).map(Vec::from)
            }
            Place::Local => fs::read(self.path("terraform.tfstate")).ok(),
            Place::Http(server) if self.key.get().is_none() => server.contents.lock().state.clone(),
            Place::Http(_) | Place::Served { .. } => pulled().map(Vec::from),
        };
        let state: Value = document.map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default();
        let instances = state["resources"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|resource| resource["instances"].as_array().unwrap());
        instances.map(|instance| summarize(&instance["attributes"])).collect()
    }

    /// Searches the server's state, and every file but the provider's own, for the secret as it is and in base64.
    fn check_sealed(&self) {
        let Some(_) = self.key.get() else { return };
        let encoded = (0..3).map(|skipped| BASE64_STANDARD.encode(&SECRET[skipped..][..15]));
        let forms: Vec<_> = encoded.chain([SECRET.to_owned()]).collect();
        let has_secret = |bytes: &[u8]| forms.iter().any(|form| String::from_utf8_lossy(bytes).contains(form));
        let mut paths = vec![self.path("")];
        while let Some(path) = paths.pop() {
            if path.is_dir() && path != self.path("cloud") {
                paths.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
            } else if path.is_file() && !path.is_symlink() {
                assert!(!has_secret(&fs::read(&path).unwrap_or_default()), "{} has the secret", path.display());
            }
        }
        if let Place::Http(server) = &self.place {
            assert!(!has_secret(server.contents.lock().state.as_deref().unwrap_or_default()));
        }
    }

    fn held(&self) -> Objects {
        let files =
            fs::read_dir(self.path("cloud/objects")).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.filter_map(|bytes| serde_json::from_slice(&bytes).ok()).map(|object| summarize(&object)).collect()
    }

    /// State and provider may differ only in the objects that were named. Those are then put right, as a user would.
    fn compare(&self, excused: &[String], context: &str) {
        let (stored, held) = (self.stored(), self.held());
        for (id, (name, _)) in stored.iter().chain(&held) {
            assert!(stored.get(id) == held.get(id) || excused.contains(name), "{id}: {stored:?}\n{held:?}\n{context}");
        }
        for id in held.keys().filter(|id| !stored.contains_key(*id)) {
            fs::remove_file(self.path(&format!("cloud/objects/{id}"))).unwrap();
        }
        if stored.iter().any(|(id, object)| held.get(id) != Some(object)) {
            self.run("apply -refresh-only -auto-approve -var=size=0");
        }
    }
}

/// The `http` backend's server.
struct Server {
    url: String,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    state: Option<Vec<u8>>,
    lock: Option<Vec<u8>>,
}

impl Server {
    fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Arc::new(Self { url: format!("http://{}", listener.local_addr().unwrap()), contents: Mutex::default() });
        let shared = Arc::clone(&server);
        thread::spawn(move || listener.incoming().flatten().filter_map(|stream| shared.serve(&stream)).count());
        server
    }

    /// Goes through the queue of connections, and so comes after whatever the dead run had sent.
    fn break_lock(&self) {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.write_all(b"UNLOCK / HTTP/1.1\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }

    fn serve(&self, mut stream: &TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let Contents { state, lock } = &mut *self.contents.lock();
        let (status, reply) = match head.first()?.split(' ').next()? {
            "GET" => (if state.is_some() { 200 } else { 404 }, state.clone()),
            "POST" if !body.is_empty() => (200, state.replace(body).and(None)),
            "LOCK" if lock.is_some() => (423, lock.clone()),
            "LOCK" => (200, lock.replace(body)),
            "UNLOCK" => (200, lock.take().and(None)),
            _ => (400, None),
        };
        let reply = reply.unwrap_or_default();
        write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", reply.len()).ok()?;
        stream.write_all(&reply).ok()
    }
}
