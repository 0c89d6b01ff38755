//! Stimulus built from the design's own results: only the design knows which tickets are good, so
//! the bench keeps them in a learning database.

use std::process::ExitCode;

use pinwright::prelude::*;
use pinwright::sequence::{LearningDatabase, Record};

include_pins!("locker");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Good,
    Spent,
}

/// Each ticket that was given out, filed by its state, with the word that it stands for.
type Tickets = LearningDatabase<u8, State, u16>;

fn main() -> ExitCode {
    RustBench::of::<Locker>()
        .clock("clk_i", ClockConfig::with_period(Time::ns(10)))
        .reset("rst_ni", ResetConfig::active(Level::Low))
        .random_test("tickets_fetch_their_words_once", tickets_fetch_their_words_once)
        .main()
}

/// The API sequence: one request.
async fn request(run: &Run, dut: &Locker, store: bool) {
    dut.store_i.set(store);
    dut.fetch_i.set(!store);
    run.tick().await;
    dut.store_i.set(false);
    dut.fetch_i.set(false);
    run.tick().await;
}

/// A worker that writes the database.
async fn store(run: &Run, dut: &Locker, tickets: &Tickets, word: u16) {
    dut.word_i.set(word);
    request(run, dut, true).await;
    if dut.ok_o.get() {
        tickets.learn(dut.ticket_o.get(), State::Good, word);
    }
}

/// A worker that takes what the database holds.
async fn fetch(run: &Run, dut: &Locker, tickets: &Tickets, ticket: Record<u8, State, u16>) {
    dut.ticket_i.set(ticket.key);
    request(run, dut, false).await;
    dut.ok_o.expect(ticket.group == State::Good);
    if ticket.group == State::Good {
        dut.word_o.expect(ticket.value);
        tickets.learn(ticket.key, State::Spent, ticket.value);
    }
}

async fn tickets_fetch_their_words_once(run: Run, dut: Locker) -> Result<()> {
    let tickets = Tickets::default();
    for mut draw in run.transactions("request") {
        let wanted = [None, None, Some(State::Good), Some(State::Spent)][draw.below(4) as usize];
        match wanted.and_then(|state| tickets.pick_in(&state, &mut draw)) {
            Some(ticket) => fetch(&run, &dut, &tickets, ticket).await,
            None => store(&run, &dut, &tickets, draw.value(16) as u16).await,
        }
    }
    Ok(())
}
