/** Replays arrivals and departures through a dispatcher. Start at {@link Simulation}. */
@NullMarked
package dev.berth.simulator.replay;

import org.jspecify.annotations.NullMarked;
