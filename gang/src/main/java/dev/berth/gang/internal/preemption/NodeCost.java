package dev.berth.gang.internal.preemption;

import java.util.List;

/** The cheapest victims that make room on a node. Its slot is -1 if none do. */
record NodeCost(int slot, List<Victim> victims, PreemptionCost cost) {}
