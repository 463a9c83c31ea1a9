/** The entry point: {@link dev.berth.core.Scheduler}. */
@NullMarked
package dev.berth.core;

import org.jspecify.annotations.NullMarked;
