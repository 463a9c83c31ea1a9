/** The packing experiment. */
@NullMarked
package dev.berth.simulator.pack;

import org.jspecify.annotations.NullMarked;
