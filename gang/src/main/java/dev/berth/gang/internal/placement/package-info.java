/** Places a request on free room. */
@NullMarked
package dev.berth.gang.internal.placement;

import org.jspecify.annotations.NullMarked;
