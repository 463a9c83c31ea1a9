/** The scheduling cycle: one dispatch, from top to bottom. */
@NullMarked
package dev.berth.gang.internal.cycle;

import org.jspecify.annotations.NullMarked;
