package dev.berth.gang.internal.placement;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.NodeState;
import java.util.BitSet;
import java.util.function.Function;

/** Nodes that are closed to one job, with the reason for each. Do not change the slots. */
record Closure(BitSet slots, Function<NodeState, Reason> why) {}
