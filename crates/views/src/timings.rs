//! Where the time of a plan or an apply went.

use std::cmp::Reverse;
use std::time::Duration;

use engine::{Activity, Timings};

use crate::style::counted;
use crate::{EventStream, Paint, Style};

const LISTED_LINKS: usize = 12;

/// The longest chain and, `with_providers`, their totals.
pub fn timings_text(timings: &Timings, with_providers: bool, style: Style) -> String {
    let chain: Duration = timings.chain.iter().map(|(_, time)| *time).sum();
    let mut text = format!("\n{}\n", style.paint(Paint::Bold, &heading(timings)));
    if !timings.chain.is_empty() {
        text += &format!("Its longest chain of waiting took {}:\n", brief(chain));
        let mut times: Vec<_> = timings.chain.iter().map(|(_, time)| *time).enumerate().collect();
        times.sort_by_key(|&(_, time)| Reverse(time));
        times.retain(|&(_, time)| time >= chain / 1000);
        times.truncate(LISTED_LINKS);
        times.sort();
        for &(position, time) in &times {
            text += &format!("  {:>8}  {}\n", brief(time), diag::printable_line(&timings.chain[position].0));
        }
        if times.len() < timings.chain.len() {
            let rest = chain.saturating_sub(times.iter().map(|(_, time)| *time).sum());
            text += &format!("  {:>8}  {}\n", brief(rest), counted(timings.chain.len() - times.len(), "shorter step"));
        }
        if timings.elapsed > chain * 3 / 2 + Duration::from_secs(1) {
            text += &style.wrap("Work that was ready had to wait for its turn, so a higher -parallelism may help.\n");
        }
    }
    let mut providers: Vec<_> = timings.providers.iter().filter(|_| with_providers).collect();
    providers.sort_by_key(|(_, (_, time))| Reverse(*time));
    if !providers.is_empty() {
        text += "By provider, summing operations that ran side by side:\n";
    }
    for (provider, &(count, time)) in providers {
        text += &format!("  {:>8}  {}, in {}\n", brief(time), provider.short(), counted(count, "operation"));
    }
    text
}

impl EventStream {
    pub fn timings(&self, timings: &Timings) {
        self.emit("log", &heading(timings), |json| {
            json.key("timings").object(|json| {
                json.key("operation").string(operation(timings.activity));
                json.key("elapsed_seconds").literal(timings.elapsed.as_secs_f64());
                json.key("chain").array(&timings.chain, |json, (name, time)| {
                    json.object(|json| {
                        json.key("name").string(name);
                        json.key("seconds").literal(time.as_secs_f64());
                    });
                });
                json.key("providers").array(&timings.providers, |json, (provider, (count, time))| {
                    json.object(|json| {
                        json.key("name").string(&provider.to_string());
                        json.key("operations").literal(count);
                        json.key("seconds").literal(time.as_secs_f64());
                    });
                });
            });
        });
    }
}

fn heading(timings: &Timings) -> String {
    format!("The {} took {}.", operation(timings.activity), brief(timings.elapsed))
}

fn operation(activity: Activity) -> &'static str {
    match activity {
        Activity::Planning => "plan",
        Activity::Applying => "apply",
    }
}

/// `12ms`, `1.5s` or `3m05s`.
fn brief(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{}ms", time.as_millis()),
        1..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    }
}
