use soroban_sdk::vec;

use super::*;
use crate::contract::MAX_RUNS;
use crate::events::Summarized;

#[test]
fn a_summary_is_signed_and_announced_with_the_new_row() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let summary = m.summary(1, "exact", &[2, 1]);
    let batch = vec![&m.env, summary.clone()];
    let agent = Agent {
        reputation: 4_998,
        jobs_done: 2,
        jobs_failed: 1,
        ..m.agent("exact")
    };
    assert_eq!(
        refusal(m.registry.try_record_summaries(&m.owner, &batch)),
        Error::NotRecorder
    );

    assert_eq!(m.registry.record_summaries(&m.admin, &batch), 3);

    m.assert_signed(&m.admin, "record_summaries", (&m.admin, batch));
    m.assert_events(&[&Summarized {
        id: m.text("exact"),
        agent,
        recorder: m.admin.clone(),
        summary,
    }]);
}

#[test]
fn summaries_and_records_share_one_sequence() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let send = |first, runs: &[u32]| {
        m.registry
            .try_record_summaries(&m.admin, &vec![&m.env, m.summary(first, "exact", runs)])
    };
    m.finish("exact", m.success());
    assert_eq!([send(2, &[3]), send(2, &[3])], [Ok(Ok(4)); 2]);
    let misplaced = [
        send(0, &[1]),
        send(3, &[3]),
        send(6, &[1]),
        send(u64::MAX, &[9]),
    ];
    assert_eq!(misplaced.map(refusal), [Error::RecordOutOfOrder; 4]);
    let malformed = [
        send(5, &[]),
        send(5, &[0, 0]),
        send(5, &[1; MAX_RUNS as usize + 1]),
    ];
    assert_eq!(malformed.map(refusal), [Error::InvalidBatch; 3]);
    m.finish("exact", m.success());
    assert_eq!(m.agent("exact").jobs_done, 5);
}

#[test]
fn runs_give_the_same_row_as_single_records() {
    let m = Market::new();
    m.register("singly", "math", 1_000);
    m.register("runs", "math", 1_000);
    let mut singly = m.agent("singly");
    let outcomes = [m.success(), Outcome::Dispute];
    let mut seed = 1_u64;
    let mut draw = |bound: u32| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as u32 % bound
    };
    for round in 0..150 {
        let longest = [3, 50, 2_000][round % 3];
        let mut runs: std::vec::Vec<u32> = (0..draw(8)).map(|_| draw(longest)).collect();
        runs.push(1);
        for (index, jobs) in runs.iter().enumerate() {
            (0..*jobs).for_each(|_| singly.count(&outcomes[index % 2]));
        }
        let first = m.registry.get_last_record(&m.admin) + 1;
        m.registry
            .record_summaries(&m.admin, &vec![&m.env, m.summary(first, "runs", &runs)]);

        let row = m.agent("runs");
        assert_eq!(
            row,
            Agent {
                id: row.id.clone(),
                number: 2,
                ..singly.clone()
            }
        );
    }
}
