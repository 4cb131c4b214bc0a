//! The network's settings, loaded once for the life of an instance.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result};
use soroban_env_host::budget::Budget;
use soroban_env_host::LedgerInfo;
use soroban_simulation::NetworkConfig;

use crate::snapshot::Embedder;
use crate::wire::{Reader, Writer};

thread_local! {
    static CONFIG: RefCell<Option<Rc<NetworkConfig>>> = const { RefCell::new(None) };
}

/// Loads the settings from the embedder's config-setting entries. The request and the reply are empty.
pub fn configure(_: &mut Reader, _: &mut Writer) -> Result<()> {
    CONFIG.set(Some(Rc::new(NetworkConfig::load_from_snapshot(&Embedder)?)));
    Ok(())
}

pub fn config() -> Result<Rc<NetworkConfig>> {
    CONFIG
        .with_borrow(Clone::clone)
        .context("configure has not been called")
}

pub fn budget(config: &NetworkConfig, instructions: u64, memory: u64) -> Result<Budget> {
    Ok(Budget::try_from_configs(
        instructions,
        memory,
        config.cpu_cost_params.clone(),
        config.memory_cost_params.clone(),
    )?)
}

/// Reads a `Ledger`: `u32 protocol, u32 sequence, u64 closeTime, Hash networkID, u32 baseReserve`.
pub fn read_ledger(request: &mut Reader, config: &NetworkConfig) -> Result<LedgerInfo> {
    let mut ledger = LedgerInfo {
        protocol_version: request.u32()?,
        sequence_number: request.u32()?,
        timestamp: request.u64()?,
        network_id: request.hash()?,
        base_reserve: request.u32()?,
        ..LedgerInfo::default()
    };
    config.fill_config_fields_in_ledger_info(&mut ledger);
    Ok(ledger)
}
