/** Tables, charts and maps, as text and as HTML. Every string that comes in is plain text. */
@NullMarked
package dev.berth.simulator.internal.report;

import org.jspecify.annotations.NullMarked;
