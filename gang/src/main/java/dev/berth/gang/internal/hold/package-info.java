/** Which starving jobs may hold room, and for how long. */
@NullMarked
package dev.berth.gang.internal.hold;

import org.jspecify.annotations.NullMarked;
