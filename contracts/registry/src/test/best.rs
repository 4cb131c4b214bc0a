use super::*;
use crate::bucket::Bucket;

impl Market {
    fn best(&self, capability: &str) -> std::string::String {
        use std::string::ToString;
        let best = self.registry.get_best_agent(&self.text(capability));
        best.id.to_string()
    }

    fn relist(&self, id: &str, capability: &str, price_micro: i64) {
        let listing = self.listing(id, capability, price_micro);
        self.registry.update_agent(&self.owner, &listing);
    }
}

fn two_rivals() -> Market {
    let m = Market::new();
    m.register("second", "math", 2_000);
    m.register("leader", "math", 1_000);
    assert_eq!(m.best("math"), "leader");
    m
}

#[test]
fn the_leader_fails() {
    let m = two_rivals();
    m.finish("leader", Outcome::Failure);
    assert_eq!(m.best("math"), "second");
}

#[test]
fn the_leader_reprices() {
    let m = two_rivals();
    m.registry
        .update_agent_price(&m.owner, &m.text("leader"), &2_001);
    assert_eq!(m.best("math"), "second");
}

#[test]
fn the_leader_retires_and_returns() {
    let m = two_rivals();
    m.registry.retire_agent(&m.owner, &m.text("leader"));
    assert_eq!(m.best("math"), "second");

    m.finish("leader", m.success());
    assert_eq!(m.best("math"), "second", "a late record does not relist");

    m.relist("leader", "math", 1_000);
    assert_eq!(m.best("math"), "leader");
}

#[test]
fn the_leader_changes_capability() {
    let m = two_rivals();
    m.relist("leader", "news", 1_000);
    assert_eq!(m.best("math"), "second");
    assert_eq!(m.best("news"), "leader");
}

#[test]
fn a_point_of_reputation_is_worth_a_thousand_micro() {
    let m = two_rivals();
    m.finish("second", m.success()); // 50 points.
    m.relist("second", "math", 50_999);
    assert_eq!(m.best("math"), "second");
    m.relist("second", "math", 51_001);
    assert_eq!(m.best("math"), "leader");
}

#[test]
fn a_tie_goes_to_the_earlier_registration_not_the_earlier_slot() {
    let m = Market::new();
    m.register("first", "news", 1_000);
    m.register("second", "math", 1_000);
    m.register("third", "math", 1_000);
    assert_eq!(m.best("math"), "second");
    m.relist("first", "math", 1_000);
    assert_eq!(m.best("math"), "first");
}

#[test]
fn a_negative_score_beats_a_vacant_slot() {
    let m = Market::new();
    m.register("dear", "math", 1_000_000_000_000);
    assert_eq!(m.best("math"), "dear");
}

#[test]
fn a_bucket_with_no_active_agent_has_no_best() {
    let m = Market::new();
    let best = |capability| refusal(m.registry.try_get_best_agent(&m.text(capability)));
    assert_eq!(best("math"), Error::NotFound);
    m.register("exact", "math", 1_000);
    m.registry.retire_agent(&m.owner, &m.text("exact"));
    assert_eq!(best("math"), Error::NotFound);
    assert_eq!(best("Not a name"), Error::InvalidCapability);
}

#[test]
fn moving_back_and_forth_takes_no_new_slots() {
    let m = two_rivals();
    for capability in ["news", "math", "news", "math"] {
        m.relist("leader", capability, 1_000);
    }
    let slots = |capability| {
        m.env.as_contract(&m.registry.address, || {
            Bucket::new(&m.env, &m.text(capability)).len()
        })
    };
    assert_eq!((slots("math"), slots("news")), (2, 1));
    assert_eq!(m.best("math"), "leader");
}
