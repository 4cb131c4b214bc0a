use soroban_sdk::{vec, Executable};

use super::*;
use crate::contract::MAX_RECORDERS;
use crate::events::{RecorderSet, Upgraded};

#[test]
fn the_admin_starts_as_the_only_recorder() {
    let m = Market::new();
    m.assert_events(&[&RecorderSet {
        recorder: m.admin.clone(),
        allowed: true,
    }]);
    assert_eq!(m.registry.get_admin(), m.admin);
    assert_eq!(m.registry.list_recorders(), vec![&m.env, m.admin.clone()]);
    assert_eq!(m.registry.get_format_version(), 1);
}

#[test]
fn the_admin_names_the_recorders() {
    let m = Market::new();
    let recorder = Address::generate(&m.env);
    for (allowed, count) in [(true, 2), (true, 2), (false, 1), (false, 1)] {
        m.registry.set_recorder(&m.admin, &recorder, &allowed);

        m.assert_signed(&m.admin, "set_recorder", (&m.admin, &recorder, allowed));
        m.assert_events(&[&RecorderSet {
            recorder: recorder.clone(),
            allowed,
        }]);
        assert_eq!(m.registry.is_recorder(&recorder), allowed);
        assert_eq!(m.registry.list_recorders().len(), count);
    }
}

#[test]
fn the_recorders_are_bounded() {
    let m = Market::new();
    for _ in 1..MAX_RECORDERS {
        let recorder = Address::generate(&m.env);
        m.registry.set_recorder(&m.admin, &recorder, &true);
    }
    let extra = m.registry.try_set_recorder(&m.admin, &m.owner, &true);
    assert_eq!(refusal(extra), Error::TooManyRecorders);
}

#[test]
fn a_recorder_is_no_admin() {
    let m = Market::new();
    m.registry.set_recorder(&m.admin, &m.owner, &true);
    let hash = BytesN::from_array(&m.env, &[1; 32]);

    let named = m.registry.try_set_recorder(&m.owner, &m.admin, &false);
    assert_eq!(refusal(named), Error::NotAdmin);
    let upgraded = m.registry.try_upgrade(&m.owner, &hash);
    assert_eq!(refusal(upgraded), Error::NotAdmin);
}

#[test]
fn an_upgrade_changes_the_code_and_keeps_the_rows() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let before = m.agent("exact");
    let wasm = include_bytes!("../../../wasm/registry.wasm");
    let wasm_hash = m.env.deployer().upload_contract_wasm(wasm.as_slice());

    m.registry.upgrade(&m.admin, &wasm_hash);

    m.assert_signed(&m.admin, "upgrade", (&m.admin, &wasm_hash));
    m.assert_events(&[&Upgraded {
        wasm_hash: wasm_hash.clone(),
    }]);
    let code = m.registry.address.executable();
    assert_eq!(code, Some(Executable::Wasm(wasm_hash)));
    assert_eq!(m.registry.get_best_agent(&m.text("math")), before);
}

/// The deployment itself needs uploaded code, and is tried by the Go binding's tests.
#[test]
fn only_the_admin_deploys_payment_contracts() {
    let m = Market::new();
    let hash = BytesN::from_array(&m.env, &[1; 32]);
    let deploy = |caller| {
        m.registry
            .try_deploy_payment_contracts(caller, &m.owner, &hash, &hash)
    };
    assert_eq!(refusal(deploy(&m.owner)), Error::NotAdmin);
    assert_eq!(m.registry.get_payment_contracts(), None);
}
