mod admin;
mod best;
mod limits;
mod listings;
mod records;
mod summaries;

extern crate std;

use soroban_sdk::testutils::{
    Address as _, AuthorizedFunction, AuthorizedInvocation, EnvTestConfig, Events as _,
};
use soroban_sdk::{Address, BytesN, Env, Event, IntoVal, String, Symbol, Val, Vec};

use crate::{Agent, Error, Listing, Outcome, Page, Record, Registry, RegistryClient, Summary};

/// A fresh registry. Its environment enforces mainnet's limits, and grants every signature.
struct Market {
    env: Env,
    registry: RegistryClient<'static>,
    admin: Address,
    owner: Address,
}

impl Market {
    fn new() -> Self {
        let env = Env::new_with_config(EnvTestConfig {
            capture_snapshot_at_drop: false,
        });
        env.mock_all_auths();
        let admin = Address::generate(&env);
        Self {
            registry: RegistryClient::new(&env, &env.register(Registry, (&admin,))),
            owner: Address::generate(&env),
            admin,
            env,
        }
    }

    fn text(&self, text: &str) -> String {
        String::from_str(&self.env, text)
    }

    fn listing(&self, id: &str, capability: &str, price_micro: i64) -> Listing {
        Listing {
            id: self.text(id),
            capability: self.text(capability),
            role: self.text("MathSolver"),
            description: self.text("Exact fractions"),
            endpoint: self.text("https://example.com/agents/math"),
            payee: self.owner.clone(),
            price_micro,
            hires_others: false,
        }
    }

    fn register(&self, id: &str, capability: &str, price_micro: i64) {
        let listing = self.listing(id, capability, price_micro);
        self.registry.register_agent(&self.owner, &listing);
    }

    fn agent(&self, id: &str) -> Agent {
        self.registry.get_agent(&self.text(id))
    }

    fn success(&self) -> Outcome {
        Outcome::Success(BytesN::from_array(&self.env, &[0x7c; 32]))
    }

    fn record(&self, number: u64, id: &str, outcome: Outcome) -> Record {
        Record {
            number,
            agent: self.text(id),
            job: BytesN::from_array(&self.env, &[number as u8; 32]),
            outcome,
        }
    }

    fn summary(&self, first: u64, id: &str, runs: &[u32]) -> Summary {
        Summary {
            first,
            agent: self.text(id),
            runs: Vec::from_slice(&self.env, runs),
            root: BytesN::from_array(&self.env, &[0x5e; 32]),
        }
    }

    /// Records one job under the admin's next number.
    fn finish(&self, id: &str, outcome: Outcome) {
        let number = self.registry.get_last_record(&self.admin) + 1;
        let record = self.record(number, id, outcome);
        self.registry.record_job_result(&self.admin, &record);
    }

    /// Checks that the last call needed exactly one signature: `signer`'s, over all its arguments.
    #[track_caller]
    fn assert_signed(&self, signer: &Address, function: &str, args: impl IntoVal<Env, Vec<Val>>) {
        let call = AuthorizedInvocation {
            function: AuthorizedFunction::Contract((
                self.registry.address.clone(),
                Symbol::new(&self.env, function),
                args.into_val(&self.env),
            )),
            sub_invocations: std::vec![],
        };
        assert_eq!(self.env.auths(), [(signer.clone(), call)]);
    }

    /// Checks every event of the last call.
    #[track_caller]
    fn assert_events(&self, events: &[&dyn Event]) {
        let want: std::vec::Vec<_> = events
            .iter()
            .map(|event| event.to_xdr(&self.env, &self.registry.address))
            .collect();
        assert_eq!(self.env.events().all(), want);
    }
}

/// The error that the contract gave, from a client's `try_` call.
#[track_caller]
fn refusal<T: core::fmt::Debug, E: core::fmt::Debug>(result: Result<T, Result<Error, E>>) -> Error {
    result.unwrap_err().unwrap()
}

/// The registration numbers on every page of a list.
fn numbers_on_all_pages(get_page: impl Fn(u32) -> Page) -> std::vec::Vec<u32> {
    let mut numbers = std::vec![];
    let mut next = Some(0);
    while let Some(start) = next {
        let page = get_page(start);
        numbers.extend(page.agents.iter().map(|agent| agent.number));
        next = page.next;
    }
    numbers
}

#[test]
fn error_numbers_never_change() {
    use Error::*;
    for (error, number) in [
        (InvalidId, 101),
        (InvalidCapability, 102),
        (InvalidRole, 103),
        (InvalidDescription, 104),
        (InvalidEndpoint, 105),
        (InvalidPrice, 106),
        (NotFound, 201),
        (IdTaken, 202),
        (NotOwner, 203),
        (BucketFull, 204),
        (NotRecorder, 301),
        (InvalidBatch, 302),
        (RecordOutOfOrder, 303),
        (NotAdmin, 401),
        (TooManyRecorders, 402),
    ] {
        assert_eq!(error as u32, number, "{error:?}");
    }
}
