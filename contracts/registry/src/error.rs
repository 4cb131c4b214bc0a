use soroban_sdk::contracterror;

/// Why a call was refused. Clients match on these numbers, so none is ever changed or reused.
#[contracterror]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum Error {
    InvalidId = 101,
    InvalidCapability = 102,
    InvalidRole = 103,
    InvalidDescription = 104,
    InvalidEndpoint = 105,
    InvalidPrice = 106,

    NotFound = 201,
    IdTaken = 202,
    NotOwner = 203,
    BucketFull = 204,

    NotRecorder = 301,
    InvalidBatch = 302,
    RecordOutOfOrder = 303,

    NotAdmin = 401,
    TooManyRecorders = 402,
}
