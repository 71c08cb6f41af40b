//! The top level of `sluice.toml`.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use crate::section::{Faults, Section};
use crate::store::check_name;
use crate::{Classes, ConfigError, ConfigFault, StoreConfig, parse_bytes};

/// The catalog that holds datasets and system tables, for tools that want a name in three parts.
pub const BUILT_IN_CATALOG: &str = "sluice";

const DEFAULT_FLIGHT_PORT: u16 = 50051;
const DEFAULT_MEMORY_LIMIT: usize = 4 << 30;

#[derive(Clone, Debug)]
pub struct Config {
    pub state_dir: PathBuf,
    /// The most that all queries together may hold for sorts, joins and aggregates.
    pub memory_limit: usize,
    /// Where the Flight SQL door listens, unless `[listen]` leaves it closed.
    pub flight: Option<SocketAddr>,
    pub stores: BTreeMap<String, StoreConfig>,
    pub datasets: BTreeMap<String, Dataset>,
    pub classes: Classes,
}

/// A table under a bare name.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The store of its one copy.
    pub store: String,
    /// The rest of the copy's name: perhaps a schema, and the table.
    pub table: Vec<String>,
    pub key: Vec<String>,
}

impl Config {
    /// The configuration of a process that has no file.
    pub fn empty(state_dir: PathBuf) -> Self {
        Self {
            state_dir,
            memory_limit: DEFAULT_MEMORY_LIMIT,
            flight: Some((Ipv4Addr::LOCALHOST, DEFAULT_FLIGHT_PORT).into()),
            stores: BTreeMap::new(),
            datasets: BTreeMap::new(),
            classes: Classes::built_in(),
        }
    }

    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let (config, faults) = Self::load_despite_faults(path)?;
        if faults.is_empty() { Ok(config) } else { Err(ConfigError(faults)) }
    }

    /// What could be read, and what was wrong with the rest.
    pub fn load_despite_faults(path: &Path) -> Result<(Self, Vec<ConfigFault>), ConfigFault> {
        let file = path.display().to_string();
        let text = std::fs::read_to_string(path)
            .map_err(|error| ConfigFault::new(&file, format!("{error}. `sluice init` writes a starter file")))?;
        let faults = Faults::default();
        let config = Self::read(Section::parse(&file, &text, &faults), path.parent().unwrap_or(path), &faults);
        Ok((config, faults.into_inner()))
    }

    /// Adds a store that was named on the command line.
    pub fn add_store(&mut self, name: &str, url: &str) -> Result<(), ConfigFault> {
        check_name(name).map_err(|problem| ConfigFault::new("--store", problem))?;
        let replaced = self.stores.insert(name.to_owned(), StoreConfig::new(url.to_owned(), Path::new("")));
        replaced.map_or(Ok(()), |_| Err(ConfigFault::new("--store", format!("there are two stores named {name}"))))
    }

    fn read(mut file: Section, base: &Path, faults: &Faults) -> Self {
        let mut config = Self::empty(base.join(file.string("state_dir").unwrap_or_else(|| ".sluice".into())));
        config.memory_limit = file.parsed("memory_limit", parse_bytes).unwrap_or(config.memory_limit);
        if let Some(mut listen) = file.section("listen") {
            config.flight = read_address(&mut listen, "flight");
        }
        let mut store_names = Vec::new();
        for (name, section) in file.named_sections("stores") {
            check_name(&name).unwrap_or_else(|problem| section.fault("", problem));
            store_names.push(name.clone());
            config.stores.extend(StoreConfig::read(section, base).map(|store| (name, store)));
        }
        for (name, section) in file.named_sections("datasets") {
            check_name(&name).unwrap_or_else(|problem| section.fault("", problem));
            config.datasets.extend(Dataset::read(section, &store_names).map(|dataset| (name, dataset)));
        }
        if let Some(folder) = file.string("policies")
            && let Err(error) = config.read_policies(&base.join(folder), faults)
        {
            file.fault("policies", format!("the folder cannot be read: {error}"));
        }
        config
    }

    fn read_policies(&mut self, folder: &Path, faults: &Faults) -> std::io::Result<()> {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            let file = path.display().to_string();
            if path.ends_with("classes.toml") {
                self.classes.read(Section::parse(&file, &std::fs::read_to_string(&path)?, faults));
            } else if path.extension().is_some_and(|extension| extension == "toml") {
                // Running on without, say, the access rules that its author expects would leave the data open.
                let problem = "is not a policy that this version enforces; it knows only classes.toml";
                faults.borrow_mut().push(ConfigFault::new(file, problem));
            }
        }
        Ok(())
    }
}

impl Dataset {
    fn read(mut section: Section, stores: &[String]) -> Option<Self> {
        section.require("copies");
        let key = section.strings("key").unwrap_or_default();
        let copies = section.strings("copies")?;
        let copy: Vec<String> = copies.iter().flat_map(|copy| copy.split('.')).map(str::to_owned).collect();
        if copies.len() != 1 {
            section.fault("copies", "must name exactly one table");
        } else if !(2..=3).contains(&copy.len()) {
            section.fault("copies", "must name a table as store.table or store.schema.table");
        } else if !stores.contains(&copy[0]) {
            section.fault("copies", format!("there is no store named {}", copy[0]));
        } else {
            return Some(Self { store: copy[0].clone(), table: copy[1..].to_vec(), key });
        }
        None
    }
}

fn read_address(listen: &mut Section, door: &'static str) -> Option<SocketAddr> {
    let resolve = |text: &str| {
        let first = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
        first.ok_or("an address and port such as 127.0.0.1:50051")
    };
    let address = listen.parsed(door, resolve)?;
    if !address.ip().is_loopback() {
        listen.fault(door, "listening beyond loopback needs authentication and TLS, which this version lacks");
        return None;
    }
    Some(address)
}
