/* gpirun's own exit statuses, as env and timeout have them. */
#pragma once

enum { EXIT_REFUSED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };
