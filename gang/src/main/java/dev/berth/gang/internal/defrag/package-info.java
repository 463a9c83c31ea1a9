/** Which running gangs would have to move where, for a waiting job to fit the free cards. */
@NullMarked
package dev.berth.gang.internal.defrag;

import org.jspecify.annotations.NullMarked;
