//! Simulation of the three Soroban operations, as Stellar RPC does it.

use std::rc::Rc;

use anyhow::{bail, Result};
use soroban_env_host::e2e_invoke::RecordingInvocationAuthMode as AuthMode;
use soroban_env_host::xdr::{AccountId, LedgerFootprint, OperationBody, SorobanTransactionData};
use soroban_simulation::simulation::{
    simulate_extend_ttl_op, simulate_invoke_host_function_op, simulate_restore_op,
    InvokeHostFunctionSimulationResult, SimulationAdjustmentConfig,
};

use crate::network;
use crate::snapshot::Embedder;
use crate::wire::{Reader, Writer};

const ENFORCE: u32 = 0;
const RECORD: u32 = 1;
const RECORD_ALLOW_NONROOT: u32 = 2;

/// Request: `Ledger, <OperationBody>, <LedgerFootprint>, <AccountId> source, u32 authMode, bool upgradedAuth,
/// u32 instructionLeeway, Hash seed`. Only the operations that extend and restore use the footprint.
///
/// Reply: `string failure, <SorobanTransactionData>, <ScVal> result, <SorobanAuthorizationEntry>[],
/// <DiagnosticEvent>[], {<LedgerEntry> before, <LedgerEntry> after}[]`. What is absent is an empty opaque.
pub fn simulate(request: &mut Reader, reply: &mut Writer) -> Result<()> {
    let config = network::config()?;
    let ledger = network::read_ledger(request, &config)?;
    let operation: OperationBody = request.xdr()?;
    let footprint: LedgerFootprint = request.xdr()?;
    let source: AccountId = request.xdr()?;
    let auth_mode = request.u32()?;
    let upgraded_auth = request.bool()?;
    let mut margins = SimulationAdjustmentConfig::default_adjustment();
    margins.instructions.additive_factor = margins.instructions.additive_factor.max(request.u32()?);
    let seed = request.hash()?;

    match operation {
        OperationBody::InvokeHostFunction(op) => {
            let auth = match auth_mode {
                ENFORCE => AuthMode::Enforcing(op.auth.into()),
                RECORD => AuthMode::recording(true, upgraded_auth),
                RECORD_ALLOW_NONROOT => AuthMode::recording(false, upgraded_auth),
                _ => bail!("unknown auth mode {auth_mode}"),
            };
            let simulation = simulate_invoke_host_function_op(
                Rc::new(Embedder),
                &config,
                &margins,
                &ledger,
                op.host_function,
                auth,
                &source,
                seed,
                true,
            )?;
            write_invocation(reply, &simulation)
        }
        OperationBody::ExtendFootprintTtl(op) => {
            let keys = [&footprint.read_only[..], &footprint.read_write[..]].concat();
            // The simulation adds the two without a check.
            if ledger.sequence_number.checked_add(op.extend_to).is_none() {
                return write_data(reply, Err(anyhow::anyhow!("extendTo is too large")));
            }
            let simulation =
                simulate_extend_ttl_op(&Embedder, &config, &margins, &ledger, &keys, op.extend_to);
            write_data(reply, simulation.map(|s| s.transaction_data))
        }
        OperationBody::RestoreFootprint(_) => {
            let keys = &footprint.read_write;
            let simulation = simulate_restore_op(&Embedder, &config, &margins, &ledger, keys);
            write_data(reply, simulation.map(|s| s.transaction_data))
        }
        other => bail!("{} is not a Soroban operation", other.name()),
    }
}

fn write_invocation(
    reply: &mut Writer,
    simulation: &InvokeHostFunctionSimulationResult,
) -> Result<()> {
    match &simulation.invoke_result {
        Ok(_) => reply.bytes(b""),
        Err(error) => reply.bytes(format!("{error:?}").as_bytes()),
    }
    reply.optional_xdr(simulation.transaction_data.as_ref())?;
    reply.optional_xdr(simulation.invoke_result.as_ref().ok())?;
    reply.xdr_list(&simulation.auth)?;
    reply.xdr_list(&simulation.diagnostic_events)?;
    reply.count(simulation.modified_entries.len());
    for diff in &simulation.modified_entries {
        reply.optional_xdr(diff.state_before.as_ref())?;
        reply.optional_xdr(diff.state_after.as_ref())?;
    }
    Ok(())
}

/// Writes the reply of an operation that has no result, auth, events or state changes.
fn write_data(reply: &mut Writer, data: Result<SorobanTransactionData>) -> Result<()> {
    match &data {
        Ok(_) => reply.bytes(b""),
        Err(error) => reply.bytes(format!("{error:#}").as_bytes()),
    }
    reply.optional_xdr(data.as_ref().ok())?;
    reply.bytes(b"");
    for _ in 0..3 {
        reply.count(0);
    }
    Ok(())
}
