/** Demand for new nodes, and proposals of nodes that would meet it. */
@NullMarked
package dev.berth.gang.internal.autoscale;

import org.jspecify.annotations.NullMarked;
