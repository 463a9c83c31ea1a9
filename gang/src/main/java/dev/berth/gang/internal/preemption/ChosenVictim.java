package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import java.util.List;

/** A victim of a plan, with the allocations that it had when it was chosen. */
public record ChosenVictim(Victim victim, List<Allocation> allocations) {}
