/** Books what the host reports, whether or not it fits. */
@NullMarked
package dev.berth.core.internal.facts;

import org.jspecify.annotations.NullMarked;
