/** Plans how one job starts, and carries the plan out. */
@NullMarked
package dev.berth.gang.internal.admission;

import org.jspecify.annotations.NullMarked;
