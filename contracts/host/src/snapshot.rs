//! Ledger entries, read on demand from the embedder.

use std::rc::Rc;

use soroban_env_host::ledger_info::get_key_durability;
use soroban_env_host::storage::{EntryWithLiveUntil, SnapshotSource};
use soroban_env_host::xdr::{LedgerEntry, LedgerKey, ReadXdr, WriteXdr};
use soroban_env_host::{HostError, DEFAULT_XDR_RW_LIMITS};

#[link(wasm_import_module = "souk")]
extern "C" {
    /// Looks up a `LedgerKey`, and returns the length of its `LedgerEntry`, or 0 if there is none.
    fn find_entry(key: *const u8, key_len: usize) -> usize;
    /// Copies out the entry last found, and returns the last ledger in which it is live.
    fn read_entry(entry: *mut u8) -> u32;
}

/// The embedder's ledger, expired and archived entries included.
pub struct Embedder;

impl SnapshotSource for Embedder {
    fn get(&self, key: &Rc<LedgerKey>) -> Result<Option<EntryWithLiveUntil>, HostError> {
        let encoded_key = key.to_xdr(DEFAULT_XDR_RW_LIMITS)?;
        // SAFETY: the embedder only reads the key.
        let len = unsafe { find_entry(encoded_key.as_ptr(), encoded_key.len()) };
        if len == 0 {
            return Ok(None);
        }
        let mut encoded = vec![0; len];
        // SAFETY: the embedder writes exactly the length that it has just returned.
        let live_until = unsafe { read_entry(encoded.as_mut_ptr()) };
        let entry = LedgerEntry::from_xdr(encoded, DEFAULT_XDR_RW_LIMITS)?;
        let live_until = get_key_durability(key).map(|_| live_until);
        Ok(Some((Rc::new(entry), live_until)))
    }
}
