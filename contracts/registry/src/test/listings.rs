use super::*;
use crate::events::{Registered, Repriced, Retired, Updated};

#[test]
fn registering_stores_the_row_and_announces_it() {
    let m = Market::new();
    let listing = Listing {
        payee: Address::generate(&m.env),
        hires_others: true,
        ..m.listing("exact", "math", 1_000)
    };
    let agent = Agent {
        id: m.text("exact"),
        capability: m.text("math"),
        role: m.text("MathSolver"),
        description: m.text("Exact fractions"),
        endpoint: m.text("https://example.com/agents/math"),
        payee: listing.payee.clone(),
        price_micro: 1_000,
        hires_others: true,
        owner: m.owner.clone(),
        reputation: 5_000,
        jobs_done: 0,
        jobs_failed: 0,
        active: true,
        number: 1,
    };

    m.registry.register_agent(&m.owner, &listing);

    m.assert_signed(&m.owner, "register_agent", (&m.owner, listing));
    m.assert_events(&[&Registered {
        id: m.text("exact"),
        agent: agent.clone(),
    }]);
    assert_eq!(m.agent("exact"), agent);
}

#[test]
fn an_id_is_taken_for_good() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let rival = Address::generate(&m.env);
    let listing = m.listing("exact", "news", 1);
    let register = |owner| refusal(m.registry.try_register_agent(owner, &listing));

    assert_eq!(register(&m.owner), Error::IdTaken);
    m.registry.retire_agent(&m.owner, &listing.id);
    assert_eq!(register(&rival), Error::IdTaken);
}

#[test]
fn each_bad_field_has_its_own_error() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let good = m.listing("exact", "math", 1_000);
    let check = |error, set: fn(&mut Listing, String), texts: &[&[u8]]| {
        for text in texts {
            let mut bad = good.clone();
            set(&mut bad, String::from_bytes(&m.env, text));
            let shown = text.escape_ascii();
            let registered = m.registry.try_register_agent(&m.owner, &bad);
            assert_eq!(refusal(registered), error, "registering {shown}");
            if error != Error::InvalidId {
                let updated = m.registry.try_update_agent(&m.owner, &bad);
                assert_eq!(refusal(updated), error, "updating to {shown}");
            }
        }
    };

    let cyrillic = "m\u{430}th".as_bytes();
    let names: &[&[u8]] = &[
        b"",
        b"Math",
        b"1st",
        b"_a",
        b"a-b",
        b"a b",
        b"a\0",
        cyrillic,
        &[b'a'; 49],
        &[b'a'; 999],
    ];
    check(Error::InvalidId, |l, s| l.id = s, names);
    check(Error::InvalidCapability, |l, s| l.capability = s, names);
    check(
        Error::InvalidRole,
        |l, s| l.role = s,
        &[b"", b"A B", b"A_B", cyrillic, &[b'A'; 33]],
    );
    check(
        Error::InvalidDescription,
        |l, s| l.description = s,
        &[
            b"a\nb",
            b"a\tb",
            b"\x1b[2J",
            b"\x7f",
            b"\xff",
            "\u{85}".as_bytes(),
            "\u{2028}".as_bytes(),
            "\u{202e}".as_bytes(),
            "\u{2066}".as_bytes(),
            &[b'a'; 201],
        ],
    );
    check(
        Error::InvalidEndpoint,
        |l, s| l.endpoint = s,
        &[
            b"",
            b"example.com",
            b"ftp://example.com",
            b"https://",
            b"https:///path",
            b"https://user:secret@example.com",
            b"https://example.com/a b",
            std::format!("https://{}", "a".repeat(249)).as_bytes(),
        ],
    );
}

#[test]
fn a_price_is_positive_and_bounded() {
    let m = Market::new();
    m.register("cheapest", "math", 1);
    m.register("dearest", "math", 1_000_000_000_000);
    for price in [0, -1, i64::MIN, 1_000_000_000_001, i64::MAX] {
        let listing = m.listing("cheapest", "math", price);
        for result in [
            m.registry.try_register_agent(&m.owner, &listing),
            m.registry.try_update_agent(&m.owner, &listing),
            m.registry
                .try_update_agent_price(&m.owner, &listing.id, &price),
        ] {
            assert_eq!(refusal(result), Error::InvalidPrice, "{price}");
        }
    }
}

#[test]
fn repricing_changes_only_the_price() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let id = m.text("exact");
    let agent = Agent {
        price_micro: 700,
        ..m.agent("exact")
    };

    m.registry.update_agent_price(&m.owner, &id, &700);

    m.assert_signed(&m.owner, "update_agent_price", (&m.owner, &id, 700_i64));
    m.assert_events(&[&Repriced {
        id,
        agent: agent.clone(),
    }]);
    assert_eq!(m.agent("exact"), agent);
}

#[test]
fn a_retired_row_stays_readable_and_is_relisted_with_its_history() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    m.finish("exact", m.success());
    m.finish("exact", Outcome::Failure);
    let id = m.text("exact");
    let retired = Agent {
        active: false,
        ..m.agent("exact")
    };

    m.registry.retire_agent(&m.owner, &id);
    m.assert_signed(&m.owner, "retire_agent", (&m.owner, &id));
    m.assert_events(&[&Retired {
        id: id.clone(),
        agent: retired.clone(),
    }]);
    assert_eq!(m.agent("exact"), retired);

    m.registry.update_agent_price(&m.owner, &id, &5);
    assert!(!m.agent("exact").active, "a new price does not relist");

    let listing = Listing {
        description: m.text("Brüche, 分数"),
        ..m.listing("exact", "algebra", 2_000)
    };
    let relisted = Agent {
        description: listing.description.clone(),
        capability: m.text("algebra"),
        price_micro: 2_000,
        active: true,
        ..retired
    };
    m.registry.update_agent(&m.owner, &listing);
    m.assert_signed(&m.owner, "update_agent", (&m.owner, listing));
    m.assert_events(&[&Updated {
        id,
        agent: relisted.clone(),
    }]);
    assert_eq!(m.agent("exact"), relisted);
}

#[test]
fn only_the_owner_changes_a_listing() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let before = m.agent("exact");
    let listing = m.listing("exact", "math", 1);
    let attempts = |caller| {
        [
            m.registry.try_update_agent(caller, &listing),
            m.registry.try_update_agent_price(caller, &listing.id, &1),
            m.registry.try_retire_agent(caller, &listing.id),
        ]
    };

    assert_eq!(attempts(&m.admin).map(refusal), [Error::NotOwner; 3]);

    m.env.set_auths(&[]);
    for unsigned in attempts(&m.owner) {
        assert_eq!(unsigned, Err(Err(soroban_sdk::InvokeError::Abort)));
    }
    assert_eq!(m.agent("exact"), before);
}

#[test]
fn an_unknown_id_is_not_found_however_long() {
    let m = Market::new();
    for id in ["nobody", "", &"a".repeat(999)] {
        let id = m.text(id);
        assert_eq!(refusal(m.registry.try_get_agent(&id)), Error::NotFound);
        let retired = m.registry.try_retire_agent(&m.owner, &id);
        assert_eq!(refusal(retired), Error::NotFound);
    }
}

#[test]
fn lists_are_paged() {
    let m = Market::new();
    let all = || numbers_on_all_pages(|start| m.registry.list_agents(&start));
    let math = m.text("math");
    assert!(all().is_empty());

    for n in 1..=35 {
        let capability = if n == 20 { "news" } else { "math" };
        m.register(&std::format!("agent_{n}"), capability, 1_000);
    }
    for n in 1..=15 {
        let id = m.text(&std::format!("agent_{n}"));
        m.registry.retire_agent(&m.owner, &id);
    }

    assert_eq!(all(), std::vec::Vec::from_iter(1..=35));
    assert_eq!(
        numbers_on_all_pages(|start| m.registry.get_agents_by_capability(&math, &start)),
        std::vec::Vec::from_iter((16..=35).filter(|&n| n != 20)),
        "the list goes on after an empty first page"
    );
    let beyond = m.registry.list_agents(&u32::MAX);
    assert_eq!((beyond.agents.len(), beyond.next), (0, None));
}
