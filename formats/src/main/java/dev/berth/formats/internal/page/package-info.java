/** HTML that the simulator's report and the extender's page share. */
@NullMarked
package dev.berth.formats.internal.page;

import org.jspecify.annotations.NullMarked;
