/** Chooses victims, and evicts them. */
@NullMarked
package dev.berth.gang.internal.preemption;

import org.jspecify.annotations.NullMarked;
