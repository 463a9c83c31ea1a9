/** What filters and scores implement, and what they can see. */
@NullMarked
package dev.berth.core.plugin;

import org.jspecify.annotations.NullMarked;
