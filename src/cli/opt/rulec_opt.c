#include "rulec.h"

int main(int argc, char **argv)
{
    return rc_optimizer_main(argc, argv, NULL);
}
