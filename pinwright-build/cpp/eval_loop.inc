    // The scheduling regions of IEEE 1800, as in VerilatedEvalLoop, but with direct calls.
    if (VL_UNLIKELY(!m_didInit)) return m_evalLoop.eval();
    const auto count = [](uint32_t& rounds) {
        if (VL_UNLIKELY(++rounds > PINWRIGHT_CONVERGE_LIMIT)) pinwright::did_not_settle();
    };
    evalBegin();
    evalSample();
    uint32_t ico = 0, react = 0;
    if (!vlSymsp->TOP.__Vsettled) {
        do { count(ico); } while (evalIco(ico == 1));
    }
    do {
        count(react);
        uint32_t obs = 0;
        do {
            count(obs);
            uint32_t nba = 0;
            do {
                count(nba);
                uint32_t inact = 0;
                do {
                    count(inact);
                    uint32_t act = 0;
                    do { count(act); } while (evalAct());
                } while (evalInact());
            } while (evalNba());
        } while (evalObs());
    } while (evalReact());
    evalPostponed();
    evalEnd();
