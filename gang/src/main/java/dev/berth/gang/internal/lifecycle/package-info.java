/** The parts of a job's lifecycle that need the time: timeouts, back-off and its end. */
@NullMarked
package dev.berth.gang.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
