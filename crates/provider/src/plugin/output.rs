//! What a plugin prints: passed on to the log, with the part that would explain a crash kept.

use std::collections::VecDeque;
use std::sync::Arc;

use diag::secrets::{self, Voice};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const KEPT_LINES: usize = 60;
const MAX_LINE_BYTES: u64 = 64 << 10;
const KEPT_LINE_BYTES: usize = 1_000;

/// The last lines that were no log entries, or the first lines of a panic.
#[derive(Default)]
pub(super) struct LastWords {
    lines: VecDeque<String>,
    panicked: bool,
}

impl LastWords {
    fn add(&mut self, line: &str) {
        if !self.panicked && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            self.panicked = true;
            self.lines.clear();
        }
        if self.lines.len() == KEPT_LINES {
            if self.panicked {
                return;
            }
            self.lines.pop_front();
        }
        // A secret that is cut short is known by the ellipsis.
        let kept = &line[..line.floor_char_boundary(KEPT_LINE_BYTES)];
        self.lines.push_back(format!("{kept}{}", if kept.len() < line.len() { "…" } else { "" }));
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().map(|line| format!("\n  {}", secrets::hide(line, Voice::Relayed))).collect()
    }
}

/// Reads until the stream ends. Log entries are never kept, since they may hold secrets.
pub(super) async fn drain(stream: impl AsyncRead + Unpin, name: Arc<str>, last_words: Arc<Mutex<LastWords>>) {
    let mut stream = BufReader::with_capacity(32 << 10, stream);
    let mut bytes = Vec::new();
    let mut is_entry = false;
    let mut starts_line = true;
    while (&mut stream).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await.is_ok_and(|length| length > 0) {
        let line = String::from_utf8_lossy(&bytes);
        if starts_line {
            // The plain logs of the legacy SDK span lines; only a crash ends one for certain.
            let continues = is_entry && !is_crash(&line);
            is_entry = continues || is_log_entry(&line);
        }
        log(&name, line.trim_end());
        if !is_entry {
            last_words.lock().add(line.trim_end());
        }
        starts_line = bytes.ends_with(b"\n");
        is_entry &= !(starts_line && line.trim_end().ends_with('}') && line.contains("\"@timestamp\""));
        bytes.clear();
    }
}

fn is_crash(line: &str) -> bool {
    ["panic: ", "fatal error: ", "runtime: "].iter().any(|start| line.starts_with(start))
}

fn is_log_entry(line: &str) -> bool {
    let start = &line[..line.floor_char_boundary(48)];
    start.starts_with("{\"") || ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]"].iter().any(|level| start.contains(level))
}

fn log(name: &str, line: &str) {
    if !tracing::enabled!(target: "provider", tracing::Level::ERROR) {
        return;
    }
    let has_level = |json: &str, plain: &str| line.contains(json) || line.contains(plain);
    if has_level("\"@level\":\"error\"", "[ERROR]") {
        tracing::error!(target: "provider", "{name}: {line}");
    } else if has_level("\"@level\":\"warn\"", "[WARN]") {
        tracing::warn!(target: "provider", "{name}: {line}");
    } else if has_level("\"@level\":\"info\"", "[INFO]") {
        tracing::info!(target: "provider", "{name}: {line}");
    } else if has_level("\"@level\":\"trace\"", "[TRACE]") {
        tracing::trace!(target: "provider", "{name}: {line}");
    } else {
        tracing::debug!(target: "provider", "{name}: {line}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_words(output: &str) -> String {
        let kept = Arc::default();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(drain(output.as_bytes(), "test".into(), Arc::clone(&kept)));
        kept.lock().text()
    }

    #[test]
    fn keeps_the_start_of_a_panic() {
        let text = last_words(&format!("noise\npanic: nil map\n{}", "goroutine\n".repeat(500)));
        assert!(text.starts_with("\n  panic: nil map\n  goroutine"));
        assert_eq!(text.lines().count(), KEPT_LINES + 1);
    }

    #[test]
    fn keeps_no_log_entry() {
        let output =
            "{\"@message\":\"secret\",\"@timestamp\":\"now\"}\nplain\n2026/01/01 [DEBUG] body:\nsecret\npanic: x\n";
        assert_eq!(last_words(output), "\n  panic: x");
        assert_eq!(last_words(output.strip_suffix("panic: x\n").unwrap()), "\n  plain");
    }
}
