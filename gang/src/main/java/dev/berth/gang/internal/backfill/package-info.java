/** Lets short jobs use room that is held for another. */
@NullMarked
package dev.berth.gang.internal.backfill;

import org.jspecify.annotations.NullMarked;
