use std::time::Duration;

use crate::template::{TemplateError, expand};
use crate::*;

fn load(files: &[(&str, &str)]) -> Result<Config, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("policies")).unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Config::load(&folder.path().join("sluice.toml"))
}

#[test]
fn every_fault_is_reported_at_once() {
    let text = "colour = 1\n[listen]\nflight = '0.0.0.0:1'\n[stores.a]\nulr = 'x'\n[datasets.d]\ncopies = ['b.t']";
    let message = load(&[("sluice.toml", text)]).unwrap_err().to_string();
    for expected in ["colour", "authentication", "stores.a.url: is missing", "stores.a.ulr", "no store named b"] {
        assert!(message.contains(expected), "{expected} is not in {message}");
    }
}

#[test]
fn no_fault_quotes_a_secret() {
    for text in ["[stores]\na = 'postgres://u:hunter2@h'", "[stores.a]\nurl = \"postgres://u:hunter2@h"] {
        assert!(!load(&[("sluice.toml", text)]).unwrap_err().to_string().contains("hunter2"));
    }
    let config = load(&[("sluice.toml", "[stores.a]\nurl = 'postgre:/u:hunter2@h'")]).unwrap();
    assert!(!format!("{config:?} {}", config.stores["a"].resolve("a").unwrap_err()).contains("hunter2"));
}

#[test]
fn a_password_that_would_pass_for_a_host_is_refused() {
    let resolve = |url: &str| StoreConfig::new(url.into(), ".".as_ref()).resolve("a");
    for password in ["p/w", "p@ss/w", "ab/cd==", "p?w", "p@s#w"] {
        let fault = resolve(&format!("postgres://u:{password}@db:5432/d?sslmode=require")).unwrap_err();
        assert!(fault.problem.contains("percent-encode"), "{password}");
    }
    assert!(resolve("postgres://db:5432/d?user=app@tenant").is_ok());
}

#[test]
fn a_password_from_the_environment_stays_a_password() {
    let lookup = |name: &str| Some(if name == "PASSWORD" { "p@ss/word" } else { "db:5432" }.to_owned());
    assert_eq!(expand("postgres://u:${PASSWORD}@${HOST}/d", lookup).unwrap(), "postgres://u:p%40ss%2Fword@db:5432/d");
    assert_eq!(expand("${URL}", |_| None), Err(TemplateError::Unset("URL".into())));
}

#[test]
fn a_policy_file_adds_to_the_built_in_classes() {
    let classes = ("policies/classes.toml", "default = 'quick'\n[classes.quick]\ndeadline = '2s'");
    let classes = load(&[("sluice.toml", "policies = 'policies'"), classes]).unwrap().classes;
    assert_eq!(classes.by_name[&classes.default].deadline, Duration::from_secs(2));
    assert_eq!(classes.names(), "audit, batch, interactive, quick, standard");
}

#[test]
fn the_built_in_classes_have_no_faults() {
    assert!(load(&[("sluice.toml", "policies = 'policies'"), ("policies/classes.toml", BUILT_IN_CLASSES)]).is_ok());
}

#[test]
fn access_rules_that_would_not_be_enforced_are_refused() {
    let error = load(&[("sluice.toml", "policies = 'policies'"), ("policies/access.toml", "")]).unwrap_err();
    assert!(error.to_string().contains("access.toml"));
}
