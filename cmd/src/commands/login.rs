//! `terraform login`.

use diag::Diagnostic;
use install::{Hostname, Login, Network, TokenStore};
use views::Paint;

use crate::cli_config;
use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};

pub(super) static COMMAND: Command = Command {
    name: "login",
    synopsis: "Obtain and save a token for a registry's host",
    operands: "[HOSTNAME]",
    arity: Arity::between(0, 1),
    description: "Obtains an API token through your browser, and saves it in ~/.terraform.d/credentials.tfrc.json or \
                  gives it to the credentials helper. The default host is app.terraform.io.",
    flags: &[flags::INPUT],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

/// The host that the command names, and where its token belongs, in words.
pub(super) fn host_and_store(cx: &Context, args: &Args) -> Result<(Hostname, String), Failure> {
    let name = args.operands.first().map_or("app.terraform.io", String::as_str);
    let host = name.parse().map_err(|error| Diagnostic::error("Invalid hostname").detail(format!("{error}.")))?;
    let store = cli_config::load(cx).credentials.store(&host);
    match store.map_err(|error| Diagnostic::error("Unable to locate credentials file").detail(format!("{error}.")))? {
        TokenStore::File(path) => Ok((host, format!("the plain text file {}", path.display()))),
        TokenStore::Helper(name) => Ok((host, format!("the credentials helper {name:?}"))),
        TokenStore::Configuration(path) => {
            Err(Diagnostic::error(format!("Credentials for {host} are manually configured"))
                .detail(format!("Change or remove the host's credentials block in {}.", path.display()))
                .into())
        }
    }
}

fn run(cx: &Context, args: &Args) -> Outcome {
    if !cx.can_prompt() {
        let detail = "Where nobody can answer, set a TF_TOKEN_ variable or write a credentials block instead.";
        return Err(Diagnostic::error("Login is an interactive command").detail(detail).into());
    }
    let (host, store) = host_and_store(cx, args)?;
    let (cli, failed) = (cli_config::load(cx), |summary: &str, cause: &dyn std::fmt::Display| {
        Diagnostic::error(summary).detail(format!("Cannot log in to {host}: {cause}."))
    });
    let network = Network::new(cli);
    let login = Login::discover(&network, &host)
        .map_err(|error| failed(&format!("Service discovery failed for {host}"), &error))?
        .ok_or_else(|| failed("Host does not support Terraform tokens API", &"it offers no login service"))?;

    let means = if matches!(login, Login::Password(_)) { "password" } else { "browser" };
    cx.out.line(format_args!("Your {means} will be used to get a token for {host}, to be kept in {store}.\n"));
    if !cx.confirm("Do you want to proceed?", "Only 'yes' will be accepted to confirm.").unwrap_or(false) {
        return Err(Diagnostic::error("Login cancelled").into());
    }
    let token = match login {
        Login::OAuth(oauth) => {
            open(cx, oauth.page.as_str());
            cx.out.line("Waiting for the host to confirm the login...");
            oauth.token(&network).map_err(|error| failed("Failed to obtain auth token", &error))?
        }
        Login::Password(grant) => {
            let unread = |error| failed("Failed to retrieve token", &error);
            let user = cx.ask(&format!("Username for {host}:"), "").map_err(unread)?;
            let password = cx
                .ask_secret(&format!("Password for {host}:"), "It is sent to the host, and not kept.")
                .map_err(unread)?;
            grant.token(&network, &user, &password).map_err(|error| failed("Failed to retrieve token", &error))?
        }
        Login::TokenPage(page) => {
            open(cx, page.page.as_str());
            let token = cx.ask_secret(&format!("Token for {host}:"), "Make a token on that page, and paste it here.");
            let token = token.map_err(|error| failed("Failed to retrieve token", &error))?.trim().to_owned();
            page.check(&network, &token).map_err(|error| failed("Token is invalid", &error))?;
            token
        }
    };
    cli.credentials.set(&host, Some(&token)).map_err(|error| failed("Failed to save API token", &error))?;
    cx.out.line(cx.paint(Paint::BoldGreen, format!("\nSuccess! The token for {host} is saved.")));
    Ok(SUCCESS)
}

fn open(cx: &Context, page: &str) {
    cx.out.line(format_args!("If no browser opens, go to:\n    {page}\n"));
    // `webbrowser` would not do: on a desktop that it does not know, it never tries `xdg-open`, as Terraform does.
    let started = match sys::env::text("BROWSER") {
        Some(browser) => open::with_detached(page, browser),
        None => open::that_detached(page),
    };
    if let Err(error) = started {
        tracing::debug!("cannot start a browser: {error}");
    }
}
