/** How the dispatcher works. For Berth's own modules; it may change in any release. */
@NullMarked
package dev.berth.gang.internal;

import org.jspecify.annotations.NullMarked;
