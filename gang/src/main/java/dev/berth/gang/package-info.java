/** The entry point for batch schedulers: {@link dev.berth.gang.Dispatcher}. */
@NullMarked
package dev.berth.gang;

import org.jspecify.annotations.NullMarked;
