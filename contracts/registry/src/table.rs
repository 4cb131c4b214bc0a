//! An array of fixed-width slots, stored in pages.
//!
//! A page has its full size from the start. So a write is as large when it is applied as when it
//! was simulated, whoever joined the page in between.

use soroban_sdk::{Bytes, Env};

use crate::storage::{self, Key, TableName};

const PAGE_BYTES: usize = 1_536;

pub struct Table<'a, const WIDTH: usize> {
    env: &'a Env,
    name: TableName,
}

impl<'a, const WIDTH: usize> Table<'a, WIDTH> {
    const SLOTS_PER_PAGE: u32 = (PAGE_BYTES / WIDTH) as u32;

    pub fn new(env: &'a Env, name: TableName) -> Self {
        Self { env, name }
    }

    pub fn len(&self) -> u32 {
        storage::get(self.env, &Key::Len(self.name.clone())).unwrap_or(0)
    }

    /// Adds a slot of zeros at the end, and returns its index.
    pub fn grow(&self) -> u32 {
        let slot = self.len();
        storage::set(self.env, &Key::Len(self.name.clone()), &(slot + 1));
        slot
    }

    pub fn get(&self, slot: u32) -> [u8; WIDTH] {
        let start = Self::offset(slot);
        let mut value = [0; WIDTH];
        self.page_of(slot)
            .slice(start..start + WIDTH as u32)
            .copy_into_slice(&mut value);
        value
    }

    pub fn set(&self, slot: u32, value: &[u8; WIDTH]) {
        let mut page = self.page_of(slot);
        page.copy_from_slice(Self::offset(slot), value);
        storage::set(self.env, &self.key_of(slot), &page);
    }

    /// Visits every slot in order, and the zeros that fill the last page, reading each page once.
    pub fn scan(&self, mut visit: impl FnMut(&[u8; WIDTH])) {
        let mut page = [0; PAGE_BYTES];
        for first in (0..self.len()).step_by(Self::SLOTS_PER_PAGE as usize) {
            self.page_of(first).copy_into_slice(&mut page);
            page.as_chunks().0.iter().for_each(&mut visit);
        }
    }

    fn page_of(&self, slot: u32) -> Bytes {
        storage::get(self.env, &self.key_of(slot))
            .unwrap_or_else(|| Bytes::from_array(self.env, &[0; PAGE_BYTES]))
    }

    fn key_of(&self, slot: u32) -> Key {
        Key::Page(self.name.clone(), slot / Self::SLOTS_PER_PAGE)
    }

    fn offset(slot: u32) -> u32 {
        slot % Self::SLOTS_PER_PAGE * WIDTH as u32
    }
}
