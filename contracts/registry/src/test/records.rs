use soroban_sdk::vec;

use super::*;
use crate::events::Recorded;

fn one_agent() -> Market {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    m
}

fn standing(m: &Market) -> (u32, u64, u64) {
    let agent = m.agent("exact");
    (agent.reputation, agent.jobs_done, agent.jobs_failed)
}

#[test]
fn a_record_is_signed_and_announced_with_the_new_row() {
    let m = one_agent();
    let record = m.record(1, "exact", m.success());
    let agent = Agent {
        reputation: 5_050,
        jobs_done: 1,
        ..m.agent("exact")
    };

    assert_eq!(m.registry.record_job_result(&m.admin, &record), 1);

    m.assert_signed(&m.admin, "record_job_result", (&m.admin, record.clone()));
    m.assert_events(&[&Recorded {
        id: m.text("exact"),
        agent,
        recorder: m.admin.clone(),
        record,
    }]);
}

#[test]
fn a_dispute_costs_what_a_failure_does() {
    let m = one_agent();
    let record = m.record(1, "exact", Outcome::Dispute);
    let agent = Agent {
        reputation: 4_900,
        jobs_failed: 1,
        ..m.agent("exact")
    };

    m.registry
        .record_dispute(&m.admin, &1, &record.agent, &record.job);

    let args = (&m.admin, 1_u64, &record.agent, &record.job);
    m.assert_signed(&m.admin, "record_dispute", args);
    m.assert_events(&[&Recorded {
        id: m.text("exact"),
        agent,
        recorder: m.admin.clone(),
        record,
    }]);
}

#[test]
fn reputation_steps_round_down_and_stay_in_range() {
    let m = one_agent();
    let mut agent = m.agent("exact");
    let mut after = |outcome: Outcome, times| {
        (0..times).for_each(|_| agent.count(&outcome));
        agent.reputation
    };
    assert_eq!(after(m.success(), 2), 5_099);
    assert_eq!(after(Outcome::Failure, 1), 4_998);
    assert_eq!(after(m.success(), 1_000), 9_901);
    assert_eq!(after(Outcome::Failure, 1_000), 49);
}

#[test]
fn a_number_already_seen_changes_nothing() {
    let m = one_agent();
    m.finish("exact", m.success());

    let repeat = m.record(1, "exact", Outcome::Failure);
    assert_eq!(m.registry.record_job_result(&m.admin, &repeat), 1);
    m.assert_events(&[]);

    let fresh = m.record(2, "exact", m.success());
    let batch = vec![&m.env, repeat.clone(), fresh.clone(), fresh, repeat];
    assert_eq!(m.registry.record_job_results(&m.admin, &batch), 2);
    m.assert_signed(&m.admin, "record_job_results", (&m.admin, batch));
    assert_eq!(m.env.events().all().events().len(), 1);
    assert_eq!(standing(&m), (5_099, 2, 0));
}

#[test]
fn a_batch_with_a_bad_record_counts_nothing() {
    let m = one_agent();
    for (number, id, error) in [
        (3, "exact", Error::RecordOutOfOrder),
        (0, "exact", Error::RecordOutOfOrder),
        (2, "nobody", Error::NotFound),
    ] {
        let good = m.record(1, "exact", m.success());
        let batch = vec![&m.env, good, m.record(number, id, m.success())];
        let result = m.registry.try_record_job_results(&m.admin, &batch);
        assert_eq!(refusal(result), error);
    }
    assert_eq!(standing(&m), (5_000, 0, 0));
    assert_eq!(m.registry.get_last_record(&m.admin), 0);
}

#[test]
fn a_batch_has_one_to_ten_records() {
    let m = one_agent();
    for size in [0, 11] {
        let records = (1..=size).map(|n| m.record(n, "exact", m.success()));
        let batch = Vec::from_iter(&m.env, records);
        let result = m.registry.try_record_job_results(&m.admin, &batch);
        assert_eq!(refusal(result), Error::InvalidBatch);
    }
}

#[test]
fn only_a_recorder_records() {
    let m = one_agent();
    let record = m.record(1, "exact", m.success());
    let attempts = |caller| {
        let batch = vec![&m.env, record.clone()];
        [
            m.registry.try_record_job_result(caller, &record),
            m.registry.try_record_job_results(caller, &batch),
            m.registry
                .try_record_dispute(caller, &1, &record.agent, &record.job),
        ]
    };

    assert_eq!(attempts(&m.owner).map(refusal), [Error::NotRecorder; 3]);

    m.env.set_auths(&[]);
    for unsigned in attempts(&m.admin) {
        assert_eq!(unsigned, Err(Err(soroban_sdk::InvokeError::Abort)));
    }
    assert_eq!(standing(&m), (5_000, 0, 0));
}

#[test]
fn each_recorder_keeps_its_own_numbers_through_a_removal() {
    let m = one_agent();
    let other = Address::generate(&m.env);
    let first = m.record(1, "exact", m.success());
    m.registry.record_job_result(&m.admin, &first);

    m.registry.set_recorder(&m.admin, &other, &true);
    m.registry.record_job_result(&other, &first);
    assert_eq!(standing(&m), (5_099, 2, 0));

    m.registry.set_recorder(&m.admin, &other, &false);
    let removed = m.registry.try_record_job_result(&other, &first);
    assert_eq!(refusal(removed), Error::NotRecorder);

    m.registry.set_recorder(&m.admin, &other, &true);
    assert_eq!(m.registry.get_last_record(&other), 1);
}
