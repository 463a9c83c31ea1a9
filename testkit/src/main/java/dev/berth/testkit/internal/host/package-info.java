/** What the simulated host stores about gangs and pods. */
@NullMarked
package dev.berth.testkit.internal.host;

import org.jspecify.annotations.NullMarked;
