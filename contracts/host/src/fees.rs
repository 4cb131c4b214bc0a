//! Resource and rent fees, by the host's own formulas.

use anyhow::{Context, Result};
use soroban_env_host::e2e_invoke::entry_size_for_rent;
use soroban_env_host::fees::{
    compute_rent_fee, compute_transaction_resource_fee, LedgerEntryRentChange, TransactionResources,
};
use soroban_env_host::ledger_info::get_key_durability;
use soroban_env_host::xdr::{ContractDataDurability, LedgerEntry, LedgerKey, ReadXdr};
use soroban_env_host::DEFAULT_XDR_RW_LIMITS;

use crate::network;
use crate::wire::{Reader, Writer};

/// Request: `u32 instructions, diskReadEntries, writeEntries, diskReadBytes, writeBytes, eventBytes,
/// transactionBytes`. Reply: `i64 nonRefundable, i64 refundable`; the second leaves out rent.
pub fn resource_fee(request: &mut Reader, reply: &mut Writer) -> Result<()> {
    let resources = TransactionResources {
        instructions: request.u32()?,
        disk_read_entries: request.u32()?,
        write_entries: request.u32()?,
        disk_read_bytes: request.u32()?,
        write_bytes: request.u32()?,
        contract_events_size_bytes: request.u32()?,
        transaction_size_bytes: request.u32()?,
    };
    let (non_refundable, refundable) =
        compute_transaction_resource_fee(&resources, &network::config()?.fee_configuration);
    reply.i64(non_refundable);
    reply.i64(refundable);
    Ok(())
}

/// Request: `u32 ledger, {<LedgerEntry>, u32 oldLiveUntil, u32 newLiveUntil}[]`, where an old value of 0 marks an
/// entry that is being restored. Reply: `i64 rent`.
pub fn rent_fee(request: &mut Reader, reply: &mut Writer) -> Result<()> {
    let config = network::config()?;
    let budget = network::budget(&config, u64::MAX, u64::MAX)?;
    let ledger = request.u32()?;
    let changes = request.list(|request| {
        let encoded = request.bytes()?;
        let entry = LedgerEntry::from_xdr(encoded, DEFAULT_XDR_RW_LIMITS)?;
        let key = entry.to_key();
        let durability = get_key_durability(&key).context("the entry pays no rent")?;
        let size = entry_size_for_rent(&budget, &entry, encoded.len().try_into()?)?;
        let old_live_until_ledger = request.u32()?;
        Ok(LedgerEntryRentChange {
            is_persistent: durability == ContractDataDurability::Persistent,
            is_code_entry: matches!(key, LedgerKey::ContractCode(_)),
            old_size_bytes: if old_live_until_ledger == 0 { 0 } else { size },
            new_size_bytes: size,
            old_live_until_ledger,
            new_live_until_ledger: request.u32()?,
        })
    })?;
    let rent = compute_rent_fee(&changes, &config.rent_fee_configuration, ledger);
    reply.i64(rent);
    Ok(())
}
