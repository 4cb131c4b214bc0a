//! The few XDR primitives that requests and replies are made of.

use anyhow::{Context, Result};
use soroban_env_host::xdr::{ReadXdr, WriteXdr};
use soroban_env_host::DEFAULT_XDR_RW_LIMITS;

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(request: &'a [u8]) -> Self {
        Self(request)
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(len).context("short request")?;
        self.0 = rest;
        Ok(head)
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(u32::from_be_bytes(self.take(4)?.try_into()?))
    }

    pub fn u64(&mut self) -> Result<u64> {
        Ok(u64::from_be_bytes(self.take(8)?.try_into()?))
    }

    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.u32()? != 0)
    }

    pub fn hash(&mut self) -> Result<[u8; 32]> {
        Ok(self.take(32)?.try_into()?)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.u32()? as usize;
        let bytes = self.take(len)?;
        self.take(len.next_multiple_of(4) - len)?;
        Ok(bytes)
    }

    pub fn xdr<T: ReadXdr>(&mut self) -> Result<T> {
        Ok(T::from_xdr(self.bytes()?, DEFAULT_XDR_RW_LIMITS)?)
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u32()?).map(|_| item(self)).collect()
    }
}

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn u32(&mut self, value: u32) {
        self.0.extend(value.to_be_bytes());
    }

    pub fn i64(&mut self, value: i64) {
        self.0.extend(value.to_be_bytes());
    }

    pub fn count(&mut self, len: usize) {
        self.u32(len as u32);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
    }

    pub fn xdr(&mut self, value: &impl WriteXdr) -> Result<()> {
        self.bytes(&value.to_xdr(DEFAULT_XDR_RW_LIMITS)?);
        Ok(())
    }

    /// Writes an empty opaque for `None`.
    pub fn optional_xdr(&mut self, value: Option<&impl WriteXdr>) -> Result<()> {
        match value {
            Some(value) => self.xdr(value)?,
            None => self.bytes(b""),
        }
        Ok(())
    }

    pub fn xdr_list(&mut self, values: &[impl WriteXdr]) -> Result<()> {
        self.count(values.len());
        values.iter().try_for_each(|value| self.xdr(value))
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}
