/** Says where a gang stands and why it waits. */
@NullMarked
package dev.berth.gang.internal.explain;

import org.jspecify.annotations.NullMarked;
