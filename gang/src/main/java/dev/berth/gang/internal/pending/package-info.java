/** The jobs that wait, and the changes that wake them. */
@NullMarked
package dev.berth.gang.internal.pending;

import org.jspecify.annotations.NullMarked;
