//! What the tests of both contracts share. Each includes this file as a module.

use soroban_sdk::testutils::{Address as _, EnvTestConfig, IssuerFlags, Ledger as _};
use soroban_sdk::token::{StellarAssetClient, TokenClient};
use soroban_sdk::{Address, Env};

extern crate std;

pub const FUNDS: i128 = 1_000_000;

/// A network with one token. Its environment enforces mainnet's limits, and grants every signature.
pub struct World {
    pub env: Env,
    pub token: Address,
}

impl World {
    pub fn new() -> Self {
        let env = Env::new_with_config(EnvTestConfig {
            capture_snapshot_at_drop: false,
        });
        env.mock_all_auths();
        env.ledger().set_timestamp(1_800_000_000);
        let asset = env.register_stellar_asset_contract_v2(Address::generate(&env));
        asset.issuer().set_flag(IssuerFlags::RevocableFlag);
        let token = asset.address();
        Self { env, token }
    }

    pub fn account(&self) -> Address {
        Address::generate(&self.env)
    }

    pub fn funded(&self) -> Address {
        let account = self.account();
        StellarAssetClient::new(&self.env, &self.token).mint(&account, &FUNDS);
        account
    }

    pub fn balance(&self, of: &Address) -> i128 {
        TokenClient::new(&self.env, &self.token).balance(of)
    }

    /// Makes the token refuse or allow an account's transfers, as its trustline would.
    pub fn freeze(&self, account: &Address, frozen: bool) {
        StellarAssetClient::new(&self.env, &self.token).set_authorized(account, &!frozen);
    }

    pub fn wait(&self, seconds: u32) {
        let ledger = self.env.ledger();
        ledger.set_timestamp(ledger.timestamp() + u64::from(seconds));
    }

    /// Checks who had to sign the last call.
    #[track_caller]
    pub fn assert_signers(&self, want: &[&Address]) {
        let auths = self.env.auths();
        let signers: std::vec::Vec<_> = auths.iter().map(|(signer, _)| signer).collect();
        assert_eq!(signers, want);
    }

    /// A seeded number below `bound`.
    pub fn draw(&self, seed: &mut u64, bound: u32) -> u32 {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (*seed >> 33) as u32 % bound
    }
}

/// The error that the contract gave, from a client's `try_` call.
#[track_caller]
pub fn refusal<T: core::fmt::Debug, E, F: core::fmt::Debug>(result: Result<T, Result<E, F>>) -> E {
    match result {
        Err(Ok(error)) => error,
        Err(Err(other)) => panic!("the call failed with {other:?}"),
        Ok(value) => panic!("the call gave {value:?}"),
    }
}
