/** Runs a scenario's steps and records what each one did. */
@NullMarked
package dev.berth.simulator.internal.scenario;

import org.jspecify.annotations.NullMarked;
