/** Which cells are bound, and where a pod may go among them. For Berth's own modules. */
@NullMarked
package dev.berth.topology.internal;

import org.jspecify.annotations.NullMarked;
