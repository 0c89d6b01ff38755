use proptest::prelude::*;

use super::Path::{Protection, Working};
use super::*;

const TIMING: Timing = Timing {
    continuity_interval: Time::us(40),
    degrade_frames: 2,
    degrade_window: Time::us(100),
    hold_off: Time::us(50),
    wait_to_restore: Time::us(200),
    tolerance: Time::us(2),
    latency: Time::us(4),
    send_latency: Some(Time::us(1000)),
};

/// Plays inputs, and a selector that flips at `flips`, for 600 us. Continuity checks come on the
/// protection path throughout, and on the working path until `silent_from`. Times are in us.
fn play(inputs: &[(u64, Input)], silent_from: u64, flips: &[u64]) -> Option<(u64, Violation)> {
    let mut model = EndModel::new(TIMING, true, (Time::ZERO, Time::ZERO));
    (0..600).find_map(|us| {
        let heard = Path::BOTH.into_iter().filter(|&p| p == Protection || us < silent_from);
        let checks = heard.filter(|_| us % 40 == 0).map(Input::Continuity);
        for input in checks.chain(inputs.iter().filter(|i| i.0 == us).map(|i| i.1)) {
            model.input(Time::us(us), input);
        }
        let selected = Path::BOTH[flips.iter().filter(|&&flip| flip <= us).count() % 2];
        model.check(Time::us(us), selected).err().map(|(violation, _)| (us, violation))
    })
}

const OUTAGE: [(u64, Input); 2] =
    [(10, Input::LinkUp(Working, false)), (100, Input::LinkUp(Working, true))];

#[test]
fn hold_off_and_wait_to_restore_hold_within_their_tolerance() {
    let cases = [
        (&[58, 298][..], None),
        (&[66, 306], None),
        (&[57], Some((57, Violation::HoldOff))),
        (&[], Some((67, Violation::Priority))),
        (&[60, 297], Some((297, Violation::WaitToRestore))),
        (&[60], Some((307, Violation::WaitToRestore))),
        (&[60, 300, 400], Some((400, Violation::Causeless))),
    ];
    for (flips, expected) in cases {
        assert_eq!(play(&OUTAGE, 600, flips), expected, "{flips:?}");
    }
}

#[test]
fn continuity_is_lost_after_three_and_a_half_intervals() {
    // The last check comes at 40, so the defect starts from 170 to 180, and is held off for 50.
    assert_eq!(play(&[], 41, &[225]), None);
    assert_eq!(play(&[], 41, &[190]), Some((190, Violation::HoldOff)));
    assert_eq!(play(&[], 41, &[]), Some((239, Violation::Priority)));
}

#[test]
fn errored_frames_count_only_while_they_keep_coming() {
    let errors = |second| [10, second].map(|us| (us, Input::Errored(Working)));
    assert_eq!(play(&errors(130), 600, &[]), None);
    assert_eq!(play(&errors(90), 600, &[141, 391]), None);
    assert_eq!(play(&errors(90), 600, &[]), Some((147, Violation::Priority)));
}

#[test]
fn an_aps_frame_must_tell_a_state_that_the_end_was_in() {
    let mut model = EndModel::new(TIMING, true, (Time::ZERO, Time::ZERO));
    assert_eq!(model.check_sent(Time::us(1), Message::default()), Ok(()));
    let wrong = model.check_sent(Time::us(2), Request::Lockout.on(Working));
    assert_eq!(wrong.map_err(|error| error.0), Err(Violation::Message));
}

proptest! {
    #[test]
    fn a_repair_that_races_the_hold_off_may_go_either_way(repair in 40..80u64) {
        let inputs = [OUTAGE[0], (repair, OUTAGE[1].1)];
        let (stays, switches) = (play(&inputs, 600, &[]), play(&inputs, 600, &[58, repair + 202]));
        prop_assert_eq!(stays.is_none(), repair <= 66);
        prop_assert_eq!(switches.is_none(), repair >= 54);
    }
}
