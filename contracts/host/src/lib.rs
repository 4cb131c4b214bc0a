//! The Soroban host as a WebAssembly module, for souk's local network.
//!
//! The module keeps no ledger state. Its embedder (the local network, in Go) writes a request into the buffer that
//! [`request_buffer`] returns and calls one of the other exports, which returns where its reply is: the address in
//! the high 32 bits and the length in the low 32. The reply stays valid until the next call.
//!
//! Requests and replies are XDR, laid out in each handler's comment. There, `T` in angle brackets is a value of the
//! Stellar type `T` inside a variable-length opaque, so that neither side decodes what it only passes on. Every reply
//! starts with a string that is empty unless the request could not be handled.

mod fees;
mod invoke;
mod network;
mod simulate;
mod snapshot;
mod wire;

use std::cell::RefCell;

use anyhow::Result;

use wire::{Reader, Writer};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Returns room for a request of `len` bytes.
#[no_mangle]
pub extern "C" fn request_buffer(len: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = vec![0; len];
        buffer.as_mut_ptr()
    })
}

/// See [`network::configure`].
#[no_mangle]
pub extern "C" fn configure() -> u64 {
    serve(network::configure)
}

/// See [`simulate::simulate`].
#[no_mangle]
pub extern "C" fn simulate() -> u64 {
    serve(simulate::simulate)
}

/// See [`invoke::invoke`].
#[no_mangle]
pub extern "C" fn invoke() -> u64 {
    serve(invoke::invoke)
}

/// See [`fees::resource_fee`].
#[no_mangle]
pub extern "C" fn resource_fee() -> u64 {
    serve(fees::resource_fee)
}

/// See [`fees::rent_fee`].
#[no_mangle]
pub extern "C" fn rent_fee() -> u64 {
    serve(fees::rent_fee)
}

fn serve(handler: fn(&mut Reader, &mut Writer) -> Result<()>) -> u64 {
    let request = BUFFER.take();
    let mut reply = Writer::default();
    reply.bytes(b"");
    if let Err(error) = handler(&mut Reader::new(&request), &mut reply) {
        reply = Writer::default();
        reply.bytes(format!("{error:#}").as_bytes());
    }
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = reply.finish();
        (buffer.as_ptr() as u64) << 32 | buffer.len() as u64
    })
}
