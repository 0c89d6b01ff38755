//! Ports and streams as a Rust bench uses them.

use std::cell::RefCell;
use std::rc::Rc;

use pinwright::amba::{
    AxiStream, Burst, Bus, FrameReceiver, Operation, Port, Response, StreamLimits, Wiring,
};
use pinwright::base::Choices;
use pinwright::sim::{ClockConfig, Level, Model, ResetConfig};
use pinwright::vip::{Component, Cx, Env, Side};

use crate::{bare_env, design, support};

fn attach(env: &mut Env, name: &str, bus: Bus, side: Side) -> Port {
    let wiring = Wiring::by_prefix(env, name, bus, side, &format!("{name}_")).unwrap();
    Port::attach(env, &wiring).unwrap()
}

#[test]
fn a_manager_reads_and_writes_any_bytes_and_refuses_illegal_bursts() {
    let mut env = bare_env(&design("axi_slice"), 1, "clk", ("rst", Level::High));
    let (manager, subordinate) = (
        attach(&mut env, "s", Bus::Axi4, Side::Source),
        attach(&mut env, "m", Bus::Axi4, Side::Sink),
    );
    subordinate.answer(|answers| answers.errors = Some(vec![0x8000..=0x8000]));
    env.check_protocol_only();
    env.run().spawn(async move {
        let bytes: Vec<u8> = (0..5000u32).map(|n| (n * 7) as u8).collect();
        manager.write(0xffd, &bytes).await?;
        assert_eq!(manager.read(0xffd, 5000).await?, bytes);
        let byte = |address| subordinate.memory().borrow().byte(address);
        assert_eq!([0xffc, 0xffd, 0x1000].map(byte), [None, Some(0), Some(21)]);

        let reply = manager.execute(Operation::read(Burst::incr(3841, 2, 64))).await?;
        assert_eq!((reply.response, reply.data.len()), (Some(Response::Okay), 128));
        let refusal = manager.post(Operation::read(Burst::incr(3841, 2, 65))).unwrap_err();
        assert!(refusal.message().contains("4KB"), "{refusal}");
        assert!(manager.read(0x8000, 1).await.unwrap_err().to_string().contains("SLVERR"));
        Ok(())
    });
    assert_eq!(env.simulate().unwrap().failure, None);
}

type Frames = Rc<RefCell<Vec<Vec<u8>>>>;

struct Collector(FrameReceiver, Frames);

impl Component for Collector {
    fn step(&mut self, cx: &mut Cx) {
        self.1.borrow_mut().extend(self.0.step(cx).map(|frame| frame.bytes.clone()));
    }
}

#[test]
fn bytes_whose_tkeep_is_low_are_ignored() {
    let model = Model::new(&support::library(&design("stream_narrower")), 1, &[]).unwrap();
    let mut env = Env::new(model, Choices::new(1), 20_000);
    let clock = env.add_clock("clk", &ClockConfig::default()).unwrap();
    env.add_reset("rst_n", &ResetConfig::active(Level::Low)).unwrap();
    env.check_protocol_only();
    let [sent, received] = [("s", Side::Source), ("m", Side::Sink)].map(|(name, side)| {
        let wiring = Wiring::by_prefix(&env, name, Bus::AxiStream, side, &format!("{name}_"));
        let (stream, frames) =
            (AxiStream::attach(&mut env, &wiring.unwrap()).unwrap(), Frames::default());
        if side == Side::Source {
            stream.make_random_traffic(&mut env, &StreamLimits::default()).unwrap();
        }
        env.add_component(&[clock], Collector(stream.receiver(), frames.clone()));
        frames
    });
    let outcome = env.simulate().unwrap();
    assert_eq!(outcome.failure, None);
    assert!(outcome.coverage.points["s.keep"]["sparse"] > 10);
    assert!(sent == received && sent.borrow().len() > 100);
}
